#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"

namespace tracta::app {

Command tracts_merge_command() {
  return {
      .name = "tracts merge",
      .summary = "Join fibre files of any formats, in order",
      .example = "tracta tracts merge left.tck right.trk -o both.trx",
      .parameters = Parameters{fibre_input_parameter(true)} + fibre_output_parameters(),
      .run = [](Session& session) { copy_fibres(session, create_fibre_output(session)); },
  };
}

}  // namespace tracta::app
