#include "app/mri/track_options.hpp"

#include <fmt/core.h>

#include "app/cli/option_parameters.hpp"
#include "app/cli/shard_option.hpp"
#include "app/mri/fit_options.hpp"
#include "app/mri/inputs.hpp"
#include "mri/tracking/options.hpp"

namespace tracta::app {
namespace {

Parameters seed_and_region_parameters() {
  return {
      {"--seed-mask", "REGION",
       fmt::format("Where seeds fall (default: the mask). A REGION is {}", mri::kRegionForms)},
      {"--seed-points", "FILE", "Seeds instead from a file, one 'x y z' a line, in world RAS mm"},
      {.name = "--include", .value = "REGION", .help = "Keep only fibres that touch this", .repeats = true},
      {.name = "--exclude", .value = "REGION", .help = "Drop fibres that touch this", .repeats = true},
  };
}

mri::TrackSettings with_seeds_and_regions(const TrackOptions& options, const Arguments& arguments) {
  mri::TrackSettings settings{.options = options,
                              .seed_file = given_path(arguments, "--seed-points"),
                              .include = region_sources(arguments, "--include"),
                              .exclude = region_sources(arguments, "--exclude")};
  settings.options.shard = shard_of(arguments);
  if (arguments.given("--seed-mask")) settings.seed_region = {arguments.text("--seed-mask")};
  return settings;
}

}  // namespace

Parameter fibre_output_parameter() {
  return {.name = "-o",
          .value = "OUT",
          .help = "The fibres: " + std::string(mri::kFibreExtensions),
          .required = true};
}

Parameters tracking_parameters() {
  return seed_and_region_parameters() + parameters_of(mri::track_option_table());
}

mri::TrackSettings track_settings(const Arguments& arguments) {
  return with_seeds_and_regions(options_of(mri::track_option_table(), arguments), arguments);
}

Parameters fod_tracking_parameters() {
  return seed_and_region_parameters() + parameters_of(mri::fod_track_option_table());
}

mri::TrackSettings fod_track_settings(const Arguments& arguments) {
  return with_seeds_and_regions(options_of(mri::fod_track_option_table(), arguments), arguments);
}

void track_to_file(Session& session, const std::function<mri::TrackSettings(const Arguments&)>& settings,
                   const TrackerMaker& make_tracker) {
  const Path output = session.arguments().text("-o");
  mri::check_fibre_extension(output);
  mri::Job job = job_of(session);
  const mri::TrackPlan plan = mri::plan_tracking(settings(session.arguments()), job);
  const mri::ImageHeader header = load_scan_header(session.arguments(), "INPUT", job);
  OutputFile& file = session.outputs().create(output);
  const mri::FibreTracker tracker = make_tracker(header, job);
  tell(session, tracker.track(plan, &file, {}, job).summary);
}

Parameters scan_pipeline_parameters() { return fit_parameters() + map_parameters() + tracking_parameters(); }

mri::ScanSettings scan_settings(const Arguments& arguments) {
  return {fit_settings(arguments), track_settings(arguments), map_choice(arguments), map_format(arguments)};
}

mri::Provenance provenance_of(const Session& session) {
  return {session.recorded_command(), session.stage_seconds(), session.warnings()};
}

}  // namespace tracta::app
