#include "app/cli/option_parameters.hpp"
#include "app/commands.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "mri/kurtosis/options.hpp"
#include "mri/pipeline/kurtosis_step.hpp"
#include "mri/volume_io/image_formats.hpp"

namespace tracta::app {
namespace {

void run_dwi_kurtosis(Session& session) {
  const Arguments& arguments = session.arguments();
  mri::Job job = job_of(session);
  const mri::KurtosisSettings settings{options_of(mri::kurtosis_option_table(), arguments),
                                       {arguments.text("--mask")},
                                       table_check(arguments)};
  mri::KurtosisFiles files(session.outputs(), arguments.text("-o"), lower_case(arguments.text("--format")));
  const mri::KurtosisStep step = mri::fit_kurtosis_scan(load_scan_header(arguments, "DWI", job),
                                                        gradient_source(arguments), settings, job);
  tell(session, step.summary);
  tell(session, files.write(step, job));
}

}  // namespace

Command dwi_kurtosis_command() {
  return {"dwi kurtosis", "Fit diffusion kurtosis to two or more shells, and write MK, AK, RK and other maps",
          "tracta dwi kurtosis dwi.nii.gz -o kurtosis",
          Parameters{
              scan_parameter(),
              {.name = "-o", .value = "DIR", .help = "The folder for the maps", .required = true},
              {"--mask", "auto|none|FILE", "Where to work: auto finds the brain", "auto"},
              {"--format", "F", "The maps' format", mri::image_suffixes().front(), mri::image_suffixes()}} +
              parameters_of(mri::kurtosis_option_table()) + gradient_parameters() + table_check_parameters(),
          run_dwi_kurtosis};
}

}  // namespace tracta::app
