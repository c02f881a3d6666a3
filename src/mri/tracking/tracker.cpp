#include <algorithm>
#include <limits>
#include <numbers>

#include "base/core/shard.hpp"
#include "base/math/algebra.hpp"
#include "mri/tracking/options.hpp"
#include "mri/tracking/resident_field.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

/// So that a length that is a whole number of steps is not lost to rounding.
constexpr double kStepCountSlack = 1e-6;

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
  const TrackOptions used = mri::with_lengths(options, grid, state_->mask());
  mri::check_track_options(used);
  const double step = used.step_mm;
  const double angle = used.max_angle_deg * std::numbers::pi / 180;
  const double safe_angle = std::max(angle - mri::rounding_angle(grid, step), angle / 2);
  const auto max_steps = static_cast<std::uint32_t>(used.max_length_mm / step + mri::kStepCountSlack);
  const auto min_steps =
      static_cast<std::uint32_t>(std::max(1.0, std::ceil(used.min_length_mm / step - mri::kStepCountSlack)));

  const mri::TrackRules rules{state_->field(),
                              state_->mask(),
                              used.integrator,
                              step,
                              used.fa_stop,
                              mri::squared_chord(safe_angle),
                              mri::squared_chord(safe_angle / 2),
                              max_steps};
  const Share seeds = share_of(used.shard, mri::seed_count(used));
  const mri::TraceJob job{mri::make_seeder(used, grid, rules.mask),
                          seeds.size(),
                          used.select,
                          {min_steps, max_steps, {used.include, used.exclude}},
                          used.include,
                          used.exclude,
                          seeds.first};
  return state_->trace(rules, job, sink, execution);
}

}  // namespace tracta
