#include "app/commands.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/fod_options.hpp"
#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "mri/pipeline/fod_files.hpp"
#include "mri/volume_io/image_formats.hpp"

namespace tracta::app {
namespace {

void run_dwi_fod(Session& session) {
  const Arguments& arguments = session.arguments();
  mri::Job job = job_of(session);
  const mri::FodSettings settings = fod_settings(arguments);
  const mri::FodChoice choice(
      arguments.given("--maps") ? std::optional(arguments.text("--maps")) : std::nullopt, "--maps");
  mri::FodFiles files(session.outputs(), arguments.text("-o"), choice,
                      lower_case(arguments.text("--format")));
  const mri::ImageHeader header = load_scan_header(arguments, "DWI", job);
  mri::FodStep step = mri::find_responses(
      mri::load_fod_job(header, gradient_source(arguments), settings, job), settings, job);
  if (choice.needs_fods()) mri::deconvolve(step, job);
  // The scan's memory is given back before the maps are written.
  step.scan.image = {};
  tell(session, step.summary);
  tell(session, files.write(step, job));
}

}  // namespace

Command dwi_fod_command() {
  return {
      "dwi fod", "Find the fibre orientation distribution in each voxel by spherical deconvolution",
      "tracta dwi fod dwi.nii.gz -o fods",
      Parameters{
          scan_parameter(),
          {.name = "-o",
           .value = "DIR",
           .help = "The folder for the FODs, their peaks and the responses",
           .required = true},
          {"--maps", "LIST",
           "What to write, among " + std::string(mri::kFodMaps) + " (default: all that the method gives)"},
          {"--format", "F", "The images' format", mri::image_suffixes().front(), mri::image_suffixes()}} +
          fod_parameters(),
      run_dwi_fod};
}

}  // namespace tracta::app
