#include "app/mri/track_options.hpp"

#include <fmt/core.h>

#include "app/cli/shard_option.hpp"
#include "app/mri/inputs.hpp"
#include "base/core/text.hpp"
#include "mri/tracking/seeding.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/volume/masks.hpp"

namespace tracta::app {
namespace {

Region load_seed_region(Session& session) {
  const std::string& text = session.arguments().text("--seed-mask");
  Region region = load_region(session, text);
  const auto* mask = std::get_if<std::shared_ptr<const Mask>>(&region);
  if (mask != nullptr && mri::count_inside(**mask) == 0) {
    throw file_error(text, "the seed region is empty",
                     "Give a mask that has a voxel set, or a label that occurs in it");
  }
  return region;
}

}  // namespace

Parameter integrator_parameter() {
  return {"--integrator", "I", "The order of each step: 1, 2 or 4", "rk4", {"euler", "rk2", "rk4"}};
}

Parameters tracking_parameters() {
  return {
      {"--seed-mask", "REGION",
       fmt::format("Where seeds fall (default: the mask). A REGION is {}", mri::kRegionForms)},
      {"--seed-points", "FILE", "Seeds instead from a file, one 'x y z' a line, in world RAS mm"},
      {"--seeds", "N", "Seeds to try (default: 200000, or 1000 for each of --select)"},
      {"--select", "N", "Stop once this many fibres are kept"},
      {"--rng-seed", "N", "Picks the random seeds", "0"},
      {.name = "--include", .value = "REGION", .help = "Keep only fibres that touch this", .repeats = true},
      {.name = "--exclude", .value = "REGION", .help = "Drop fibres that touch this", .repeats = true},
      integrator_parameter(),
      {"--step", "MM", "The length of a step (default: half the smallest voxel side)"},
      {"--angle", "DEG", "Stop at a sharper turn between steps", "45"},
      {"--fa-stop", "X", "Stop at a lower FA", "0.15"},
      {"--min-length", "MM", "Drop shorter fibres", "10"},
      {"--max-length", "MM", "Stop at this length", "300"},
  };
}

TrackOptions load_track_options(Session& session) {
  const Arguments& arguments = session.arguments();
  if (arguments.given("--seed-mask") && arguments.given("--seed-points"))
    throw UsageError("give either --seed-mask or --seed-points, not both.");
  if (arguments.given("--shard") && arguments.given("--select"))
    throw UsageError(
        "--shard cannot go with --select, since no shard knows what the others keep. Use --seeds.");
  TrackOptions options{
      .seeds = arguments.given("--seeds") ? arguments.integer("--seeds", 1) : 0,
      .select = arguments.given("--select") ? arguments.integer("--select", 1) : 0,
      .rng_seed = arguments.integer("--rng-seed"),
      .integrator = arguments.choice<Integrator>("--integrator"),
      .step_mm = arguments.given("--step") ? arguments.number("--step", kPositive) : 0,
      .max_angle_deg = arguments.number("--angle", {0, 180, true}),
      .fa_stop = arguments.number("--fa-stop", {0, 1}),
      .min_length_mm = arguments.number("--min-length"),
      .max_length_mm = arguments.number("--max-length", kPositive),
      .shard = shard_of(arguments),
  };
  if (options.min_length_mm > options.max_length_mm) {
    throw UsageError(fmt::format("--min-length {:g} is above --max-length {:g}.", options.min_length_mm,
                                 options.max_length_mm));
  }
  if (arguments.given("--seed-mask")) options.seed_region = load_seed_region(session);
  if (arguments.given("--seed-points"))
    options.seed_points = load_points(session, arguments.text("--seed-points"));
  if (!options.seed_points.empty() && options.seeds > options.seed_points.size()) {
    warn(session.execution(), "each seed point is tried once, so there are fewer seeds than --seeds.");
  }
  options.include = load_regions(session, "--include");
  options.exclude = load_regions(session, "--exclude");
  return options;
}

TrackSummary track_into(Session& session, const TensorInput& input, const TrackOptions& options,
                        OutputFile& file, const FibreSink& observer) {
  if (options.seed_region || !options.seed_points.empty()) {
    mri::refuse_seeds_that_miss(
        options, session.arguments().text(options.seed_region ? "--seed-mask" : "--seed-points"),
        input.tensor.grid, input.mask.get());
  }
  const auto writer = mri::make_fibre_writer(file, input.tensor.grid);
  const Tracker tracker =
      session.timed("field", [&] { return Tracker(input.tensor, input.mask, session.execution()); });
  const auto sink = [&](const FibreBatch& fibres) {
    writer->write(fibres);
    if (observer) observer(fibres);
  };
  TrackSummary summary =
      session.timed("track", [&] { return tracker.track(options, sink, session.execution()); });
  session.timed("write", [&] { writer->finish(); });

  if (summary.fibres == 0 && options.shard.count == 1) {
    warn(session.execution(), "no fibre was kept. Check the regions, --fa-stop and --min-length.");
  } else if (summary.fibres < options.select) {
    warn(session.execution(),
         fmt::format("only {} of the {} fibres were found. {}.", with_commas(summary.fibres),
                     with_commas(options.select),
                     options.seed_points.empty() ? "Raise --seeds" : "Each seed point gives at most one"));
  }
  const double mean_length = summary.fibres == 0
                                 ? 0
                                 : summary.step * static_cast<double>(summary.points - summary.fibres) /
                                       static_cast<double>(summary.fibres);
  session.summary()["device"] = summary.device;
  session.summary()["tracking"] = {{"device", summary.device}, {"seeds", summary.seeds},
                                   {"fibres", summary.fibres}, {"points", summary.points},
                                   {"step_mm", summary.step},  {"mean_length_mm", mean_length}};
  session.say(fmt::format("Tracked {} of mean length {:.1f} mm from {}, on {}, into {}.",
                          count_of(summary.fibres, "fibre"), mean_length, count_of(summary.seeds, "seed"),
                          summary.device, file.destination().string()));
  return summary;
}

}  // namespace tracta::app
