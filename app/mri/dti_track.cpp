#include "app/cli/shard_option.hpp"
#include "app/commands.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/track_options.hpp"

namespace tracta::app {
namespace {

void run_dti_track(Session& session) {
  track_to_file(session, track_settings, [&](const mri::ImageHeader& header, mri::Job& job) {
    return mri::FibreTracker(load_tensor_input(session, header, job), job);
  });
}

}  // namespace

Command dti_track_command() {
  return {"dti track", "Follow fibres through the tensors, both ways from each seed",
          "tracta dti track maps/tensor.nii.gz -o callosum.tck --seed-mask plane:x=0 --select 5000",
          Parameters{
              {.name = "INPUT", .help = "A tensor image, or a diffusion scan to fit first", .required = true},
              fibre_output_parameter()} +
              tracking_parameters() + Parameters{shard_parameter("seeds")} + tensor_input_parameters(),
          run_dti_track};
}

}  // namespace tracta::app
