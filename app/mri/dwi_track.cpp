#include "app/cli/shard_option.hpp"
#include "app/commands.hpp"
#include "app/mri/fod_options.hpp"
#include "app/mri/inputs.hpp"
#include "app/mri/track_options.hpp"

namespace tracta::app {
namespace {

void run_dwi_track(Session& session) {
  track_to_file(session, fod_track_settings, [&](const mri::ImageHeader& header, mri::Job& job) {
    const Arguments& arguments = session.arguments();
    const mri::FodInput input =
        mri::load_or_fit_fods(header, gradient_source(arguments), fod_settings(arguments), job);
    tell(session, input.summary);
    return mri::FibreTracker(input, job);
  });
}

}  // namespace

Command dwi_track_command() {
  return {"dwi track",
          "Follow fibres through crossings, by probabilistic or deterministic tractography on FODs",
          "tracta dwi track fods/fod.nii.gz -o tracks.tck --select 100000",
          Parameters{{.name = "INPUT",
                      .help = "An FOD image, or a diffusion scan to deconvolve first",
                      .required = true},
                     fibre_output_parameter()} +
              fod_tracking_parameters() + Parameters{shard_parameter("seeds")} + fod_parameters(),
          run_dwi_track};
}

}  // namespace tracta::app
