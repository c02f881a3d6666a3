// The tracker and the flow in plain double precision, one half at a time.
#include <algorithm>
#include <optional>

#include "base/math/algebra.hpp"
#include "base/math/symmetric3.hpp"
#include "mri/tracking/trace_backends.hpp"

namespace tracta::mri {
namespace {

/// Trilinear. Nothing outside the field.
template <std::size_t kValues>
std::optional<std::array<double, kValues>> interpolate(const Field& field, const Vec3& world) {
  const Vec3 voxel = field.world_to_voxel * world;
  if (!nearest_voxel(field.grid, voxel)) return std::nullopt;
  std::array<double, kValues> values{};
  for (unsigned corner = 0; corner < 8; ++corner) {
    std::size_t index = 0;
    double weight = 1;
    for (std::size_t axis = 3; axis-- > 0;) {
      const double below = std::floor(voxel[axis]);
      const bool above = (corner >> axis & 1U) != 0;
      const auto last = static_cast<double>(field.grid.size[axis] - 1);
      index = index * field.grid.size[axis] +
              static_cast<std::size_t>(std::clamp(above ? below + 1 : below, 0.0, last));
      weight *= above ? voxel[axis] - below : 1 - (voxel[axis] - below);
    }
    const float* const cell = field.cells.get() + index * field.cell_floats;
    for (std::size_t i = 0; i < kValues; ++i) values[i] += weight * cell[i];
  }
  return values;
}

/// The mean slope over one step, sampling at every stage. Nothing where a stage has no slope.
template <class Slope>
std::optional<Vec3> mean_slope(Integrator integrator, const Vec3& start, const Vec3& k1, double step,
                               Slope slope) {
  if (integrator == Integrator::euler) return k1;
  const std::optional<Vec3> k2 = slope(start + (step / 2) * k1);
  if (!k2 || integrator == Integrator::rk2) return k2;
  const std::optional<Vec3> k3 = slope(start + (step / 2) * *k2);
  const std::optional<Vec3> k4 = k3 ? slope(start + step * *k3) : std::nullopt;
  if (!k4) return std::nullopt;
  return (1.0 / 6) * (k1 + 2.0 * *k2 + 2.0 * *k3 + *k4);
}

/// An eigenvector has no sign, so it takes the one that agrees with the heading.
std::optional<Vec3> fibre_direction(const TrackRules& rules, const Vec3& world, const Vec3& heading) {
  const std::optional<Tensor> tensor = interpolate<6>(rules.field, world);
  if (!tensor) return std::nullopt;
  const auto [values, vectors] = eigen_system(*tensor);
  const double fa = fractional_anisotropy(values);
  if (values[0] + values[1] + values[2] <= 0 || fa < rules.fa_stop || values[0] == values[2])
    return std::nullopt;
  return dot(vectors[0], heading) < 0 ? -1.0 * vectors[0] : vectors[0];
}

void track_half(const TrackRules& rules, Vec3 position, double sign, std::vector<Point>& points) {
  const Affine to_mask = rules.mask != nullptr ? inverse(rules.mask->grid.voxel_to_world) : Affine{};
  const auto in_mask = [&](const Vec3& world) {
    const auto voxel = nearest_voxel(rules.mask->grid, to_mask * world);
    return voxel && rules.mask->inside[*voxel] != 0;
  };
  Vec3 heading = sign * fibre_direction(rules, position, {}).value_or(Vec3{});
  for (std::uint32_t steps = 0;; ++steps) {
    const std::optional<Vec3> k1 = fibre_direction(rules, position, heading);
    if (!k1 || (rules.mask != nullptr && !in_mask(position))) return;
    points.push_back(to_point(position));
    if (steps == rules.max_steps) return;
    const auto slope = mean_slope(rules.integrator, position, *k1, rules.step_mm,
                                  [&](const Vec3& stage) { return fibre_direction(rules, stage, *k1); });
    if (!slope) return;
    const Vec3 direction = normalised(*slope);
    if (dot(direction - heading, direction - heading) > (steps == 0 ? rules.max_first_turn : rules.max_turn))
      return;
    heading = direction;
    position = position + rules.step_mm * direction;
  }
}

void flow_half(const FlowRules& rules, Vec3 position, double sign, std::vector<Point>& points) {
  const auto velocity = [&](const Vec3& world) {
    const std::optional<Vec3> vector = interpolate<3>(rules.field, world);
    return vector == Vec3{} ? std::nullopt : vector;
  };
  points.push_back(to_point(position));
  for (std::uint32_t step = 0; step < rules.steps; ++step) {
    const std::optional<Vec3> k1 = velocity(position);
    const auto slope =
        k1 ? mean_slope(rules.integrator, position, *k1, sign * rules.step, velocity) : std::nullopt;
    if (!slope) return;
    position = position + (sign * rules.step) * *slope;
    if (!nearest_voxel(rules.field.grid, rules.field.world_to_voxel * position)) return;
    points.push_back(to_point(position));
  }
}

template <class Rules, class TraceHalf>
void trace_each_half(const Rules& rules, std::span<const Point> seeds, bool both_ways, Halves& halves,
                     TraceHalf trace_half) {
  halves = {};
  for (const Point& seed : seeds) {
    for (const double sign : {1.0, -1.0}) {
      const std::size_t first = halves.points.size();
      if (sign > 0 || both_ways) trace_half(rules, to_vec3(seed), sign, halves.points);
      halves.halves.push_back({first, static_cast<std::uint32_t>(halves.points.size() - first)});
    }
  }
}

}  // namespace

void trace_reference(const TrackRules& rules, std::span<const Point> seeds, Halves& halves) {
  trace_each_half(rules, seeds, true, halves, track_half);
}

void trace_reference(const FlowRules& rules, std::span<const Point> seeds, Halves& halves) {
  trace_each_half(rules, seeds, rules.both_ways, halves, flow_half);
}

}  // namespace tracta::mri
