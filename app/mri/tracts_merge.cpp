#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"

namespace tracta::app {

Command tracts_merge_command() {
  return {
      .name = "tracts merge",
      .summary = "Join fibre files of any formats in order, or the shards of a run",
      .example = "tracta tracts merge left.tck right.trk -o both.trx",
      .parameters = fibre_input_parameters(true) + fibre_output_parameters(),
      .run = [](Session& session) { merge_fibres(session, create_fibre_output(session)); },
  };
}

}  // namespace tracta::app
