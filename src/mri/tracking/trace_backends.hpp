// What the backends of the tracker and of the flow share. Each backend traces half fibres, away from their
// seeds.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "mri/tracking/field.hpp"
#include "mri/tracking/halves.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {

/// A half's points, its seed included, each lie in the mask and have a direction. It ends before a step that
/// has a stage without a direction, or that turns too sharply.
struct TrackRules {
  const Field& field;
  /// Null for none.
  const Mask* mask;
  Integrator integrator;
  double step_mm;
  /// There is a direction inside the field, where the trace is positive and the FA is above 0 and at least
  /// this. The FA is that of the interpolated tensor, with any negative eigenvalue as it is.
  double fa_stop;
  /// The most by which the unit vectors of two successive steps may differ, squared.
  double max_turn;
  /// The same between a half's first step and the direction at its seed. It allows half the angle, so that
  /// the two halves meet within the whole.
  double max_first_turn;
  std::uint32_t max_steps;
};

/// A half always holds its seed, and further points lie inside the field. It ends before a step that has a
/// stage outside the field or on a zero vector.
struct FlowRules {
  const Field& field;
  Integrator integrator;
  double step;
  std::uint32_t steps;
  bool both_ways;
};

/// How many times a step samples the field.
inline std::uint32_t stage_count(Integrator integrator) {
  return integrator == Integrator::rk4 ? 4 : integrator == Integrator::rk2 ? 2 : 1;
}

/// FA² = 3·spread² / (mean² + 2·spread²), solved for the ratio of a split tensor's spread to its mean.
inline float min_spread_ratio(double fa_stop) {
  return static_cast<float>(std::max(fa_stop / std::sqrt(3 - 2 * fa_stop * fa_stop), 1e-6));
}

void trace_reference(const TrackRules& rules, std::span<const Point> seeds, Halves& halves);
void trace_reference(const FlowRules& rules, std::span<const Point> seeds, Halves& halves);
void trace_simd(const TrackRules& rules, std::span<const Point> seeds, Halves& halves);
void trace_simd(const FlowRules& rules, std::span<const Point> seeds, Halves& halves);

}  // namespace tracta::mri
