#include "app/commands.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"

namespace tracta::app {
namespace {

void run_dti_fit(Session& session) {
  const Arguments& arguments = session.arguments();
  mri::Job job = job_of(session);
  mri::FitSettings settings = fit_settings(arguments);
  const mri::MapChoice choice = map_choice(arguments);
  settings.options.maps = choice.maps;
  mri::MapFiles files(session.outputs(), arguments.text("-o"), choice, map_format(arguments), job.execution);
  mri::FitStep step = mri::fit_scan(load_scan(arguments, settings, job), settings, job);
  // The scan's memory is given back before the maps are written.
  step.scan.image = {};
  tell(session, step.summary);
  tell(session, files.write(step, job));
}

}  // namespace

Command dti_fit_command() {
  return {"dti fit", "Fit a tensor in each voxel, and write FA, MD and other maps",
          "tracta dti fit dwi.nii.gz -o maps --maps fa,md,v1,tensor",
          Parameters{scan_parameter(),
                     {.name = "-o", .value = "DIR", .help = "The folder for the maps", .required = true}} +
              fit_parameters() + map_parameters() + gradient_parameters(),
          run_dti_fit};
}

}  // namespace tracta::app
