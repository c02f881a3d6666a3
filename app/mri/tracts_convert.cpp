#include "app/commands.hpp"
#include "app/mri/fibre_commands.hpp"

namespace tracta::app {

Command tracts_convert_command() {
  return {
      .name = "tracts convert",
      .summary = "Write fibres, and the data on them, in another format",
      .example = "tracta tracts convert tracks.tck -o tracks.trk --reference fit/fa.nii.gz",
      .parameters = fibre_input_parameters(false) + fibre_output_parameters(),
      .run = [](Session& session) { copy_fibres(session, create_fibre_output(session)); },
  };
}

}  // namespace tracta::app
