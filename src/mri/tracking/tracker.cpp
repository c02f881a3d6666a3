#include <algorithm>
#include <limits>
#include <numbers>

#include "base/math/algebra.hpp"
#include "mri/tracking/options.hpp"
#include "mri/tracking/resident_field.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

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
  if (options.algorithm != Algorithm::tensor)
    throw UsageError("a Tracker follows tensors. The other algorithms need a FodTracker.");
  const Grid& grid = state_->field().grid;
  const TrackOptions used = mri::with_lengths(options, grid, state_->mask());
  mri::check_track_options(used);
  const double step = used.step_mm;
  const double angle = used.max_angle_deg * std::numbers::pi / 180;
  const double safe_angle = std::max(angle - mri::rounding_angle(grid, step), angle / 2);
  const mri::TraceJob job = mri::trace_job(used, grid, state_->mask());
  const mri::TrackRules rules{state_->field(),
                              state_->mask(),
                              used.integrator,
                              step,
                              used.fa_stop,
                              mri::squared_chord(safe_angle),
                              mri::squared_chord(safe_angle / 2),
                              job.join.max_steps};
  return state_->trace(rules, job, sink, execution);
}

}  // namespace tracta
