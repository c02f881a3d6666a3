#include "app/mri/track_options.hpp"

#include <fmt/core.h>

#include "app/cli/option_parameters.hpp"
#include "app/cli/shard_option.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "mri/tracking/options.hpp"

namespace tracta::app {

Parameters tracking_parameters() {
  return Parameters{
             {"--seed-mask", "REGION",
              fmt::format("Where seeds fall (default: the mask). A REGION is {}", mri::kRegionForms)},
             {"--seed-points", "FILE", "Seeds instead from a file, one 'x y z' a line, in world RAS mm"},
             {.name = "--include",
              .value = "REGION",
              .help = "Keep only fibres that touch this",
              .repeats = true},
             {.name = "--exclude", .value = "REGION", .help = "Drop fibres that touch this", .repeats = true},
         } +
         parameters_of(mri::track_option_table());
}

mri::TrackSettings track_settings(const Arguments& arguments) {
  mri::TrackSettings settings{.options = options_of(mri::track_option_table(), arguments),
                              .seed_file = given_path(arguments, "--seed-points"),
                              .include = region_sources(arguments, "--include"),
                              .exclude = region_sources(arguments, "--exclude")};
  settings.options.shard = shard_of(arguments);
  if (arguments.given("--seed-mask")) settings.seed_region = {arguments.text("--seed-mask")};
  return settings;
}

Parameters scan_pipeline_parameters() { return fit_parameters() + map_parameters() + tracking_parameters(); }

mri::ScanSettings scan_settings(const Arguments& arguments) {
  return {fit_settings(arguments), track_settings(arguments), map_choice(arguments), map_format(arguments)};
}

mri::Provenance provenance_of(const Session& session) {
  return {session.recorded_command(), session.stage_seconds(), session.warnings()};
}

}  // namespace tracta::app
