#include "app/commands.hpp"
#include "app/mri/clean_options.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "app/mri/track_options.hpp"
#include "base/core/text.hpp"
#include "mri/pipeline/clean_pipeline.hpp"
#include "mri/pipeline/reversed_series.hpp"
#include "mri/volume_io/image_formats.hpp"

namespace tracta::app {
namespace {

void run_dwi_clean(Session& session) {
  const Arguments& arguments = session.arguments();
  mri::Job job = job_of(session);
  mri::CleanSettings settings = acquisition_settings(arguments);
  settings.steps = mri::StepChoice(given_text(arguments, "--only"), given_text(arguments, "--skip"));
  mri::CleanPipeline pipeline(settings, arguments.text("-o"), lower_case(arguments.text("--format")), job);
  mri::Scan scan =
      mri::load_whole_scan(load_scan_header(arguments, "DWI", job), gradient_source(arguments), job);
  std::optional<mri::Scan> reversed;
  if (const auto path = given_reverse(arguments)) reversed = mri::load_reversed_series(*path, scan, job);
  tell(session,
       pipeline.run(std::move(scan), std::move(reversed), [&] { return provenance_of(session); }).summary);
}

}  // namespace

Command dwi_clean_command() {
  return {
      "dwi clean",
      "Remove noise, ringing, distortion, motion, eddy currents, dropout and bias, and judge the scan",
      "tracta dwi clean dicom -o clean",
      Parameters{
          scan_parameter(),
          {.name = "-o", .value = "DIR", .help = "The folder for the cleaned scan", .required = true},
          {"--only", "LIST", "Do only these of denoise,unring,distortion,motion,bias, and give no verdict"},
          {"--skip", "LIST", "Do all but these"},
          {"--format", "F", "The images' format", mri::image_suffixes().front(), mri::image_suffixes()}} +
          acquisition_parameters() + gradient_parameters() + table_check_parameters(),
      run_dwi_clean};
}

}  // namespace tracta::app
