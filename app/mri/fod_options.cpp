#include "app/mri/fod_options.hpp"

#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"

namespace tracta::app {

Parameters fod_parameters() {
  return Parameters{{"--mask", "auto|none|FILE",
                     "Where to work: auto finds the brain in a scan, or where an FOD is not zero", "auto"}} +
         gradient_parameters() + table_check_parameters();
}

mri::FodSettings fod_settings(const Arguments& arguments) {
  return {.mask = {arguments.text("--mask")}, .table_check = table_check(arguments)};
}

}  // namespace tracta::app
