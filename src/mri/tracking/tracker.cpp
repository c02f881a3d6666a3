#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numbers>

#include "base/core/shard.hpp"
#include "base/math/algebra.hpp"
#include "mri/tracking/resident_field.hpp"
#include "mri/volume/limits.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

/// So that a length that is a whole number of steps is not lost to rounding.
constexpr double kStepCountSlack = 1e-6;

void validate_options(const TrackOptions& options, double step_mm) {
  if (options.select > 0 && options.shard.count > 1)
    throw UsageError("a shard cannot select a number of fibres. Give a number of seeds.");
  if (!(step_mm > 0 && std::isfinite(step_mm))) throw UsageError("the step must be above 0.");
  if (!(options.max_angle_deg > 0 && options.max_angle_deg <= 180))
    throw UsageError("the angle must be above 0 and at most 180 degrees.");
  if (!(options.fa_stop >= 0 && options.fa_stop <= 1))
    throw UsageError("the FA threshold must be from 0 to 1.");
  if (!(options.min_length_mm >= 0 && options.max_length_mm >= std::max(options.min_length_mm, step_mm))) {
    throw UsageError(fmt::format(
        "the maximum length, {:g} mm, must be at least the minimum, {:g} mm, and the step, {:g} mm.",
        options.max_length_mm, options.min_length_mm, step_mm));
  }
  if (!(options.max_length_mm / step_mm < kMaxFibrePoints)) {
    throw UsageError(
        fmt::format("a fibre may have at most {} points. Lengthen the step or lower the maximum length.",
                    kMaxFibrePoints));
  }
}

/// The most that rounding three points to floats can add to the angle between their steps, in radians.
double rounding_angle(const Grid& grid, double step_mm) {
  const auto [low, high] = world_bounds(grid);
  return 4 * std::numeric_limits<float>::epsilon() * (std::max(norm(low), norm(high)) / step_mm + 1);
}

double squared_chord(double angle) { return std::pow(2 * std::sin(angle / 2), 2); }

}  // namespace

}  // namespace tracta::mri

namespace tracta {

struct Tracker::State : mri::ResidentField {
  using mri::ResidentField::ResidentField;
};

Tracker::Tracker(const Image& tensor, std::shared_ptr<const Mask> mask, const Execution& execution) {
  mri::validate_image(tensor, 6, "a tensor image");
  if (mask) mri::validate_region(mask);
  state_ = std::make_shared<State>(mri::make_field(tensor, execution), std::move(mask), execution);
}

TrackSummary Tracker::track(const TrackOptions& options, const FibreSink& sink,
                            const Execution& execution) const {
  const Grid& grid = state_->field().grid;
  const double step = options.step_mm == 0 ? std::ranges::min(voxel_size(grid)) / 2 : options.step_mm;
  mri::validate_options(options, step);
  const double angle = options.max_angle_deg * std::numbers::pi / 180;
  const double safe_angle = std::max(angle - mri::rounding_angle(grid, step), angle / 2);
  const auto max_steps = static_cast<std::uint32_t>(options.max_length_mm / step + mri::kStepCountSlack);
  const auto min_steps = static_cast<std::uint32_t>(
      std::max(1.0, std::ceil(options.min_length_mm / step - mri::kStepCountSlack)));

  const mri::TrackRules rules{state_->field(),
                              state_->mask(),
                              options.integrator,
                              step,
                              options.fa_stop,
                              mri::squared_chord(safe_angle),
                              mri::squared_chord(safe_angle / 2),
                              max_steps};
  const Share seeds = share_of(options.shard, mri::seed_count(options));
  const mri::TraceJob job{mri::make_seeder(options, grid, rules.mask),
                          seeds.size(),
                          options.select,
                          {min_steps, max_steps, {options.include, options.exclude}},
                          options.include,
                          options.exclude,
                          seeds.first};
  return state_->trace(rules, job, sink, execution);
}

}  // namespace tracta
