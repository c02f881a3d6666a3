#include "app/commands.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"

namespace tracta::app {
namespace {

void run_dti_fit(Session& session) {
  FitOptions options = fit_options(session);
  MapFiles files(session, session.arguments().text("-o"));
  const mri::ImageHeader header = load_header(session, session.arguments().text("DWI"));
  options.maps = files.maps();
  FitResult fit;
  {
    // The scan's memory is given back before the maps are written.
    const Dwi dwi = load_dwi(session, header);
    options.mask = mask_for_scan(session, dwi, header.path);
    fit = fit_scan(session, dwi, options);
  }
  summarise_fit(session, options, fit);
  files.write(fit, options.mask, header.image.grid);
}

}  // namespace

Command dti_fit_command() {
  return {"dti fit", "Fit a tensor in each voxel, and write FA, MD and other maps",
          "tracta dti fit dwi.nii.gz -o maps --maps fa,md,v1,tensor",
          Parameters{{.name = "DWI", .help = "A diffusion scan, NIfTI or NRRD", .required = true},
                     {.name = "-o", .value = "DIR", .help = "The folder for the maps", .required = true},
                     mask_parameter()} +
              method_parameters() + map_parameters() + gradient_parameters(),
          run_dti_fit};
}

}  // namespace tracta::app
