#include "app/mri/clean_options.hpp"

#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"

namespace tracta::app {

Parameters acquisition_parameters() {
  return {
      {"--reverse", "IMAGE",
       "b=0 volumes or a whole series of the opposite phase encoding, or none (default: the one that "
       "belongs to the scan)"},
      {"--phase-encode", "DIRECTION", "The scan's, such as j- or AP (default: its sidecar's)"},
      {"--readout", "SECONDS", "The total readout time (default: the sidecar's)"},
      {"--slice-axis",
       "AXIS",
       "The voxel axis across the acquired slices (default: the sidecar's, or else k)",
       "",
       {"i", "j", "k"}},
      {"--mask", "auto|FILE", "The brain in the first b=0 volume; every voxel is cleaned whatever it is",
       "auto"},
  };
}

mri::CleanSettings acquisition_settings(const Arguments& arguments) {
  return {mri::StepChoice(),
          given_text(arguments, "--phase-encode"),
          arguments.given("--readout") ? std::optional(arguments.number("--readout", mri::kReadoutBounds))
                                       : std::nullopt,
          arguments.given("--slice-axis") ? std::optional(arguments.choice<std::size_t>("--slice-axis"))
                                          : std::nullopt,
          !arguments.given("--reverse"),
          {arguments.text("--mask")},
          table_check(arguments)};
}

std::optional<Path> given_reverse(const Arguments& arguments) {
  return lower_case(given_text(arguments, "--reverse").value_or("")) == "none"
             ? std::nullopt
             : given_path(arguments, "--reverse");
}

}  // namespace tracta::app
