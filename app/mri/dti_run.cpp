#include "app/commands.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "app/mri/track_options.hpp"

namespace tracta::app {
namespace {

void run_dti_run(Session& session) {
  const Arguments& arguments = session.arguments();
  mri::Job job = job_of(session);
  const mri::ScanSettings settings = scan_settings(arguments);
  mri::ScanPipeline pipeline(settings, arguments.text("-o"), job);
  const auto provenance = [&] { return provenance_of(session); };
  tell(session, pipeline.run(load_scan(arguments, settings.fit, job), provenance).summary);
}

}  // namespace

Command dti_run_command() {
  return {"dti run", "From a scan to its mask, gradient check, maps, whole-brain fibres and report",
          "tracta dti run dwi.nii.gz -o results",
          Parameters{scan_parameter(),
                     {.name = "-o", .value = "DIR", .help = "The folder for the results", .required = true}} +
              gradient_parameters() + table_check_parameters() + scan_pipeline_parameters(),
          run_dti_run};
}

}  // namespace tracta::app
