#include <algorithm>
#include <cmath>
#include <numbers>

#include "mri/tracking/fod_backends.hpp"

namespace tracta::mri {
namespace {

/// A hexagonal lattice, from the centre outwards, that comes within `gap` of every bend up to the angle.
std::vector<Bend> bend_lattice(double max_angle, double gap) {
  const double spacing = std::numbers::sqrt3 * gap;
  const double radius = (max_angle + gap) / spacing;
  const auto extent = static_cast<int>(std::ceil(radius));
  std::vector<std::pair<int, Bend>> points;
  for (int i = -extent; i <= extent; ++i) {
    for (int j = -extent; j <= extent; ++j) {
      const int square = i * i + i * j + j * j;
      if (square > radius * radius) continue;
      points.emplace_back(
          square, Bend{static_cast<float>(spacing * (i + 0.5 * j)), static_cast<float>(1.5 * gap * j)});
    }
  }
  std::ranges::sort(points);
  std::vector<Bend> bends(points.size());
  std::ranges::transform(points, bends.begin(), &std::pair<int, Bend>::second);
  return bends;
}

/// Before its power, the weight of an arc that turns away from the sharpest fibre of this degree, which is
/// one voxel wide.
double weight_off_a_fibre(double turn, std::size_t degree, double step_in_voxels) {
  std::vector<double> harmonics(harmonic_count(degree));
  double product = 1;
  for (const double share : {1.0 / 3, 2.0 / 3, 1.0}) {
    harmonics_at({std::sin(share * turn), 0, std::cos(share * turn)}, degree, harmonics);
    double amplitude = 0;
    for (std::size_t l = 0; l <= degree; l += 2)
      amplitude += std::sqrt(static_cast<double>(2 * l + 1)) * harmonics[l * (l + 1) / 2];
    if (turn > 0) amplitude *= 1 - step_in_voxels * (1 - std::cos(share * turn)) / turn;
    if (amplitude <= 0) return 0;
    product *= share < 1 ? amplitude : std::sqrt(amplitude);
  }
  return product;
}

/// iFOD2 bounds its rejection sampling by probes, spaced so that probes and trials together are fewest. Here
/// they bound nothing, but they decide where fibres end, so they are spaced in the same way.
std::vector<Bend> probes_for(const FodRules& rules, double power) {
  constexpr double kResolution = 0.001;
  const Vec3 sides = voxel_size(rules.field.grid);
  const double step_in_voxels = rules.step_mm / std::cbrt(sides[0] * sides[1] * sides[2]);
  std::vector<double> weights;
  const auto turn_at = [](std::size_t index) { return kResolution * static_cast<double>(index); };
  while (turn_at(weights.size()) < rules.max_angle && (weights.empty() || weights.back() > 0))
    weights.push_back(weight_off_a_fibre(turn_at(weights.size()), rules.field.given_degree, step_in_voxels));

  const double lobes_in_cone = std::pow(rules.max_angle / turn_at(weights.size() - 1), 2);
  std::vector<Bend> best{{0, 0}};
  double least = INFINITY;
  for (std::size_t index = weights.size(); index-- > 1;) {
    if (weights[index] == 0) continue;
    std::vector<Bend> probes = bend_lattice(rules.max_angle, turn_at(index));
    // Closer probes only grow in number.
    if (static_cast<double>(probes.size()) > least) break;
    const double cost = static_cast<double>(probes.size()) +
                        lobes_in_cone * (1 + std::pow(weights[0] / weights[index], power)) / 2;
    if (cost > least) continue;
    least = cost;
    best = std::move(probes);
  }
  return best;
}

}  // namespace

ArcRules arc_rules(const FodRules& rules, double power) {
  // At a higher power, an arc along a small lobe lies much farther under the ceiling.
  const auto max_trials = static_cast<std::uint32_t>(kMaxTrials * std::pow(4 * power, 3));
  ArcRules arcs{rules, power, max_trials, probes_for(rules, power), {}};
  const Bend& widest = arcs.probes.back();
  const double turn = std::max<double>(rules.max_angle, std::hypot(widest[0], widest[1]));
  // The end of the sharpest arc lies farthest from the middle.
  const double radius =
      1.001 * rules.step_mm * std::hypot(std::sin(turn) / turn - 0.5, (1 - std::cos(turn)) / turn);
  for (std::size_t axis = 0; axis < 3; ++axis)
    arcs.reach[axis] = static_cast<float>(radius * norm(rules.field.world_to_voxel.linear[axis]));
  return arcs;
}

CubeBounds surroundings(const ArcRules& rules, const Vec3& middle) {
  const FodField& field = rules.field;
  bool leaves_grid = false;
  std::array<std::ptrdiff_t, 3> low{};
  std::array<std::ptrdiff_t, 3> high{};
#pragma GCC unroll 3
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto last = static_cast<double>(static_cast<std::ptrdiff_t>(field.grid.size[axis]) - 1);
    const double from = middle[axis] - rules.reach[axis];
    const double to = middle[axis] + rules.reach[axis];
    leaves_grid |= from < -0.49;
    leaves_grid |= to > last + 0.49;
    low[axis] = static_cast<std::ptrdiff_t>(std::min(std::max(0.0, from), last));
    high[axis] = static_cast<std::ptrdiff_t>(std::min(std::max(0.0, to), last));
  }
  CubeBounds found{leaves_grid ? CubeBounds::kFlags : 0};
  const auto add = [&](std::ptrdiff_t x, std::ptrdiff_t y, std::ptrdiff_t z) {
    found = found | field.bounds[field.place(x, y, z)];
  };
  // A usual step meets at most two cubes along each axis, and loops of so few turns would be mispredicted.
  if (std::ranges::max(rules.reach) < 0.5F) {
#pragma GCC unroll 8
    for (unsigned i = 0; i < 8; ++i)
      add(((i & 1) != 0 ? high : low)[0], ((i & 2) != 0 ? high : low)[1], ((i & 4) != 0 ? high : low)[2]);
    return found;
  }
  for (std::ptrdiff_t z = low[2]; z <= high[2]; ++z) {
    for (std::ptrdiff_t y = low[1]; y <= high[1]; ++y) {
      for (std::ptrdiff_t x = low[0]; x <= high[0]; ++x) add(x, y, z);
    }
  }
  return found;
}

}  // namespace tracta::mri
