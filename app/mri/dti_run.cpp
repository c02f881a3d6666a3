#include "app/commands.hpp"
#include "app/mri/dti_run_steps.hpp"
#include "app/mri/inputs.hpp"

namespace tracta::app {
namespace {

void run_dti_run(Session& session) {
  ScanPipeline study(session, session.arguments().text("-o"));
  const mri::ImageHeader header = load_header(session, session.arguments().text("DWI"));
  const mri::GradientTable table = load_gradients(session, header);
  study.run(load_dwi(session, header, table), table, header.path);
}

}  // namespace

Command dti_run_command() {
  return {"dti run", "From a scan to its mask, gradient check, maps, whole-brain fibres and report",
          "tracta dti run dwi.nii.gz -o results",
          Parameters{{.name = "DWI", .help = "A diffusion scan, NIfTI or NRRD", .required = true},
                     {.name = "-o", .value = "DIR", .help = "The folder for the results", .required = true},
                     {"--fix-gradients", "",
                      "Mend a gradient table that is clearly flipped or swapped, rather than warn"}} +
              gradient_parameters() + study_parameters(),
          run_dti_run};
}

}  // namespace tracta::app
