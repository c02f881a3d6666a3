#include "mri/tracking/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/math/algebra.hpp"
#include "mri/volume/limits.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

constexpr std::array<std::string_view, 3> kIntegratorNames{"euler", "rk2", "rk4"};
constexpr OptionRule kIntegrator{"integrator",     "I", "The order of each step: 1, 2 or 4",
                                 "the integrator", {},  kIntegratorNames};

template <auto kMember>
constexpr auto kTrackOption = option_for<TrackOptions, kMember>;

constexpr std::array kTrackOptions{
    kTrackOption<&TrackOptions::seeds>(
        {"seeds", "N", "Seeds to try (default: 200000, or 1000 for each of --select)", "the seeds", {1}}),
    kTrackOption<&TrackOptions::select>(
        {"select", "N", "Stop once this many fibres are kept", "the fibres to select", {1}}),
    kTrackOption<&TrackOptions::rng_seed>({"rng_seed", "N", "Picks the random seeds", "the random seed"}),
    kTrackOption<&TrackOptions::integrator>(kIntegrator),
    kTrackOption<&TrackOptions::step_mm>({"step", "MM",
                                          "The length of a step (default: half the smallest voxel side)",
                                          "the step", kPositive}),
    kTrackOption<&TrackOptions::max_angle_deg>(
        {"angle", "DEG", "Stop at a sharper turn between steps", "the angle in degrees", {0, 180, true}}),
    kTrackOption<&TrackOptions::fa_stop>({"fa_stop", "X", "Stop at a lower FA", "the FA threshold", {0, 1}}),
    kTrackOption<&TrackOptions::min_length_mm>(
        {"min_length", "MM", "Drop shorter fibres", "the minimum length"}),
    kTrackOption<&TrackOptions::max_length_mm>(
        {"max_length", "MM", "Stop at this length", "the maximum length", kPositive}),
};

constexpr std::array kFlowOptions{
    option_for<FlowOptions, &FlowOptions::step>({"step", "H", "The time step", "the time step", kPositive}),
    option_for<FlowOptions, &FlowOptions::steps>(
        {"steps",
         "N",
         "Steps from each seed, unless the line leaves the grid or meets a zero vector",
         "the steps",
         {1, kMaxFibrePoints - 1}}),
    option_for<FlowOptions, &FlowOptions::integrator>(kIntegrator),
};

}  // namespace

OptionTable<TrackOptions> track_option_table() { return kTrackOptions; }

OptionTable<FlowOptions> flow_option_table() { return kFlowOptions; }

TrackOptions with_lengths(TrackOptions options, const Grid& field) {
  if (options.step_mm == 0) options.step_mm = std::ranges::min(voxel_size(field)) / 2;
  return options;
}

void check_track_options(const TrackOptions& options) {
  check_options(track_option_table(), options);
  if (options.select > 0 && options.shard.count > 1) {
    throw UsageError(
        "--shard cannot go with --select, since no shard knows what the others keep. Use --seeds.");
  }
  if (options.max_length_mm < std::max(options.min_length_mm, options.step_mm)) {
    const bool is_step = options.max_length_mm >= options.min_length_mm;
    throw UsageError(fmt::format("{} {:g} is above --max-length {:g}.", is_step ? "--step" : "--min-length",
                                 is_step ? options.step_mm : options.min_length_mm, options.max_length_mm));
  }
  if (options.step_mm > 0 && !(options.max_length_mm / options.step_mm < kMaxFibrePoints)) {
    throw UsageError(
        fmt::format("a fibre may have at most {} points. Lengthen the step or lower the maximum length.",
                    kMaxFibrePoints));
  }
}

}  // namespace tracta::mri
