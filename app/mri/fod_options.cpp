#include "app/mri/fod_options.hpp"

#include "app/cli/option_parameters.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "mri/fod/requirements.hpp"

namespace tracta::app {

Parameters fod_parameters() {
  return Parameters{{"--mask", "auto|none|FILE",
                     "Where to work: auto finds the brain in a scan, or where an FOD is not zero", "auto"}} +
         parameters_of(mri::fod_option_table()) +
         Parameters{{.name = "--response",
                     .value = "FILE...",
                     .help = "MRtrix3's responses: white matter, then grey matter and CSF (default: "
                             "estimated within the mask)",
                     .repeats = true},
                    {"--directions", "FILE",
                     "Where an FOD may not be negative, as for dwi2fod (default: 300 even directions)"}} +
         gradient_parameters() + table_check_parameters();
}

mri::FodSettings fod_settings(const Arguments& arguments) {
  mri::FodSettings settings{.options = options_of(mri::fod_option_table(), arguments),
                            .directions_file = given_path(arguments, "--directions"),
                            .mask = {arguments.text("--mask")},
                            .table_check = table_check(arguments)};
  if (arguments.given("--response"))
    settings.response_files.assign(arguments.texts("--response").begin(),
                                   arguments.texts("--response").end());
  return settings;
}

}  // namespace tracta::app
