#include "app/cli/shard_option.hpp"
#include "app/commands.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "app/mri/track_options.hpp"
#include "mri/tract_io/fibre_file.hpp"

namespace tracta::app {
namespace {

void run_dti_track(Session& session) {
  const Path output = session.arguments().text("-o");
  mri::check_fibre_extension(output);
  mri::Job job = job_of(session);
  const mri::TrackPlan plan = mri::plan_tracking(track_settings(session.arguments()), job);
  const mri::ImageHeader header = load_scan_header(session.arguments(), "INPUT", job);
  OutputFile& file = session.outputs().create(output);
  const mri::TensorTracker tracker(load_tensor_input(session, header, job), job);
  tell(session, tracker.track(plan, &file, {}, job).summary);
}

}  // namespace

Command dti_track_command() {
  return {"dti track", "Follow fibres through the tensors, both ways from each seed",
          "tracta dti track maps/tensor.nii.gz -o callosum.tck --seed-mask plane:x=0 --select 5000",
          Parameters{
              {.name = "INPUT", .help = "A tensor image, or a diffusion scan to fit first", .required = true},
              {.name = "-o",
               .value = "OUT",
               .help = "The fibres: " + std::string(mri::kFibreExtensions),
               .required = true}} +
              tracking_parameters() + Parameters{shard_parameter("seeds")} + tensor_input_parameters(),
          run_dti_track};
}

}  // namespace tracta::app
