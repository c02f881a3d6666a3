#include "mri/tracking/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/math/algebra.hpp"
#include "mri/volume/brain_size.hpp"
#include "mri/volume/limits.hpp"
#include "mri/volume/regions.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

constexpr std::array<std::string_view, 3> kIntegratorNames{"euler", "rk2", "rk4"};
constexpr OptionRule kIntegrator{"integrator",     "I", "The order of each step: 1, 2 or 4",
                                 "the integrator", {},  kIntegratorNames};

constexpr std::array<std::string_view, 2> kFodAlgorithmNames{"probabilistic", "deterministic"};

constexpr OptionRule kSeeds{
    "seeds", "N", "Seeds to try (default: 200000, or 1000 for each of --select)", "the seeds", {1}};
constexpr OptionRule kSelect{
    "select", "N", "Stop once this many fibres are kept", "the fibres to select", {1}};
constexpr OptionRule kRngSeed{"rng_seed", "N", "Picks the random seeds", "the random seed"};
constexpr OptionRule kMinLength{
    "min_length", "MM", "Drop shorter fibres (default: 10 in a human brain, and less in a smaller one)",
    "the minimum length"};
constexpr OptionRule kMaxLength{
    "max_length", "MM", "Stop at this length (default: 300 in a human brain, and less in a smaller one)",
    "the maximum length", kPositive};

template <auto kMember>
constexpr auto kTrackOption = option_for<TrackOptions, kMember>;

constexpr std::array kTrackOptions{
    kTrackOption<&TrackOptions::seeds>(kSeeds),
    kTrackOption<&TrackOptions::select>(kSelect),
    kTrackOption<&TrackOptions::rng_seed>(kRngSeed),
    kTrackOption<&TrackOptions::integrator>(kIntegrator),
    kTrackOption<&TrackOptions::step_mm>({"step", "MM",
                                          "The length of a step (default: half the smallest voxel side)",
                                          "the step", kPositive}),
    kTrackOption<&TrackOptions::max_angle_deg>(
        {"angle", "DEG", "Stop at a sharper turn between steps", "the angle in degrees", {0, 180, true}}),
    kTrackOption<&TrackOptions::fa_stop>({"fa_stop", "X", "Stop at a lower FA", "the FA threshold", {0, 1}}),
    kTrackOption<&TrackOptions::min_length_mm>(kMinLength),
    kTrackOption<&TrackOptions::max_length_mm>(kMaxLength),
};

template <auto kMember>
constexpr auto kFodTrackOption = option_for<FodTrackOptions, kMember>;

constexpr std::array kFodTrackOptions{
    kFodTrackOption<&TrackOptions::algorithm>(
        {"algorithm",
         "A",
         "Draw each step from the FODs, as iFOD2 does, or follow their peaks, as SD_STREAM does",
         "the algorithm",
         {},
         kFodAlgorithmNames}),
    kFodTrackOption<&TrackOptions::seeds>(kSeeds),
    kFodTrackOption<&TrackOptions::select>(kSelect),
    kFodTrackOption<&TrackOptions::rng_seed>(kRngSeed),
    kFodTrackOption<&TrackOptions::step_mm>(
        {"step", "MM", "The length of a step (default: half a voxel, or a tenth if deterministic)",
         "the step", kPositive}),
    kFodTrackOption<&TrackOptions::max_angle_deg>(
        {"angle",
         "DEG",
         "The sharpest turn in a step (default: 45, or 60 if deterministic)",
         "the angle in degrees",
         {0, 90, true}}),
    kFodTrackOption<&TrackOptions::cutoff>({"cutoff", "X", "Stop at a lower FOD amplitude", "the cutoff"}),
    kFodTrackOption<&TrackOptions::power>(
        {"power",
         "X",
         "From 0.25 to 1: the higher, the closer probabilistic steps keep to the FODs' peaks",
         "the power",
         {0.25, 1}}),
    kFodTrackOption<&TrackOptions::min_length_mm>(kMinLength),
    kFodTrackOption<&TrackOptions::max_length_mm>(kMaxLength),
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

constexpr double kHumanMinLengthMm = 10;
constexpr double kHumanMaxLengthMm = 300;

/// A longer step could pass over it, since only a fibre's points are tested.
double thickness(const Region& region) {
  if (const auto* sphere = std::get_if<Sphere>(&region)) return sphere->radius;
  if (const auto* box = std::get_if<Box>(&region)) return std::ranges::min(box->high - box->low);
  if (std::holds_alternative<Plane>(region)) return INFINITY;
  return std::ranges::min(voxel_size(std::get<std::shared_ptr<const Mask>>(region)->grid));
}

double automatic_step(const TrackOptions& options, const Grid& field) {
  if (options.algorithm != Algorithm::tensor) {
    // Regions do not shorten it: the angle holds for each step, so that would change the fibres' shapes.
    const Vec3 sides = voxel_size(field);
    const double voxel = std::cbrt(sides[0] * sides[1] * sides[2]);
    return to_figures(voxel * (options.algorithm == Algorithm::probabilistic ? 0.5 : 0.1), 6);
  }
  constexpr double kMostShortening = 20;
  const double usual = std::ranges::min(voxel_size(field)) / 2;
  double step = usual;
  for (const auto* regions : {&options.include, &options.exclude}) {
    for (const Region& region : *regions) {
      validate_region(region);
      step = std::min(step, thickness(region));
    }
  }
  // Grids of one size differ by rounding.
  return step > 0.999 * usual ? usual : std::max(step, usual / kMostShortening);
}

}  // namespace

OptionTable<TrackOptions> track_option_table() { return kTrackOptions; }

OptionTable<FodTrackOptions> fod_track_option_table() { return kFodTrackOptions; }

OptionTable<FlowOptions> flow_option_table() { return kFlowOptions; }

TrackOptions with_lengths(TrackOptions options, const Grid& field, const Mask* mask) {
  if (options.step_mm == 0) options.step_mm = automatic_step(options, field);
  if (options.max_angle_deg == 0 && options.algorithm != Algorithm::tensor)
    options.max_angle_deg = options.algorithm == Algorithm::probabilistic ? 45 : 60;
  if (options.min_length_mm != kScaledToBrain && options.max_length_mm != kScaledToBrain) return options;
  const double scale = brain_scale(field, mask);
  if (options.min_length_mm == kScaledToBrain)
    options.min_length_mm = to_figures(scale * kHumanMinLengthMm, 3);
  if (options.max_length_mm == kScaledToBrain) {
    // It leaves room above a minimum that the user chose.
    const double room = std::min(2 * options.min_length_mm, kHumanMaxLengthMm);
    options.max_length_mm = std::max(to_figures(scale * kHumanMaxLengthMm, 3), room);
  }
  return options;
}

void check_track_options(const TrackOptions& options) {
  if (options.algorithm == Algorithm::tensor) {
    check_options(track_option_table(), options);
  } else {
    check_options(fod_track_option_table(), FodTrackOptions(options));
  }
  if (options.select > 0 && options.shard.count > 1) {
    throw UsageError(
        "--shard cannot go with --select, since no shard knows what the others keep. Use --seeds.");
  }
  if (options.max_length_mm == kScaledToBrain) return;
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
