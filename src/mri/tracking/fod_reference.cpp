// The two trackers on FODs in plain double precision, one half at a time.
#include <algorithm>
#include <numbers>
#include <optional>

#include "mri/fod/polynomial.hpp"
#include "mri/tracking/fod_backends.hpp"

namespace tracta::mri {
namespace {

/// The FOD at one place.
struct LocalFod {
  /// Of the polynomial, differentiated so many times along each axis.
  double derivative(const Vec3& direction, const std::array<std::size_t, 3>& times) const {
    const std::size_t left = degree - times[0] - times[1] - times[2];
    std::array<Vec3, kMaxFodDegree + 1> powers{{{1, 1, 1}}};
    for (std::size_t n = 1; n <= left; ++n) {
      for (std::size_t axis = 0; axis < 3; ++axis)
        powers[n][axis] = powers[n - 1][axis] * direction[axis] / static_cast<double>(n);
    }
    double sum = 0;
    for (std::size_t b = 0; b <= left; ++b) {
      for (std::size_t c = 0; b + c <= left; ++c)
        sum += terms[monomial_index(b + times[1], c + times[2])] * powers[left - b - c][0] * powers[b][1] *
               powers[c][2];
    }
    return sum;
  }
  double amplitude(const Vec3& direction) const { return derivative(direction, {0, 0, 0}); }

  std::size_t degree;
  std::vector<double> terms;
};

std::optional<LocalFod> fod_at(const FodField& field, const Vec3& world) {
  const Vec3 voxel = field.world_to_voxel * world;
  if (!nearest_voxel(field.grid, voxel)) return std::nullopt;
  const auto place_below = [&](const Vec3& shift) {
    const auto below = [&](std::size_t axis) {
      return static_cast<std::ptrdiff_t>(std::floor(voxel[axis] + shift[axis]));
    };
    return field.place(below(0), below(1), below(2));
  };
  if (field.cell_of[place_below({0.5, 0.5, 0.5})] == 0) return std::nullopt;
  LocalFod fod{field.degree, std::vector<double>(harmonic_count(field.degree))};
  for (unsigned corner = 0; corner < 8; ++corner) {
    Vec3 shift{};
    double weight = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      shift[axis] = corner >> axis & 1U;
      weight *= 1 - std::abs(std::floor(voxel[axis]) + shift[axis] - voxel[axis]);
    }
    const float* const cell = field.cell(place_below(shift));
    for (std::size_t term = 0; term < fod.terms.size(); ++term) fod.terms[term] += weight * cell[term];
  }
  return fod;
}

Vec3 any_direction(const Draws& draws, std::uint32_t trial) {
  const double z = 2.0 * draws.uniform(trial, 0) - 1;
  const double azimuth = std::numbers::pi * (2.0 * draws.uniform(trial, 1) - 1);
  return {std::sqrt(1 - z * z) * std::cos(azimuth), std::sqrt(1 - z * z) * std::sin(azimuth), z};
}

/// The points and the tangents at ⅓, ⅔ and 1 of a step.
struct Arc {
  Arc(const Vec3& start, const Vec3& heading, double turn, double azimuth, double step) {
    const auto [first, second] = axes_across(heading);
    const Vec3 inwards = std::cos(azimuth) * first + std::sin(azimuth) * second;
    for (std::size_t i = 0; i < 3; ++i) {
      const double share = static_cast<double>(i + 1) / 3;
      const double angle = share * turn;
      tangents[i] = normalised(std::cos(angle) * heading + std::sin(angle) * inwards);
      points[i] =
          start + (turn == 0 ? share * step * heading
                             : step / turn * (std::sin(angle) * heading + (1 - std::cos(angle)) * inwards));
    }
  }

  std::array<Vec3, 3> points{};
  std::array<Vec3, 3> tangents{};
};

/// Nothing if it leaves the FODs before it falls under the cutoff.
std::optional<double> weight_of(const ArcRules& rules, const Arc& arc) {
  Vec3 amplitudes{};
  for (std::size_t i = 0; i < 3; ++i) {
    const std::optional<LocalFod> fod = fod_at(rules.field, arc.points[i]);
    if (!fod) return std::nullopt;
    amplitudes[i] = fod->amplitude(arc.tangents[i]);
    if (amplitudes[i] <= rules.cutoff) return 0;
  }
  return std::pow(amplitudes[0] * amplitudes[1] * std::sqrt(amplitudes[2]), rules.power);
}

std::optional<Arc> draw_arc(const ArcRules& rules, const Vec3& position, const Vec3& heading,
                            const Draws& draws) {
  bool is_open = false;
  for (const auto& [a, b] : rules.probes) {
    const auto weight =
        weight_of(rules, {position, heading, std::hypot(a, b), std::atan2(b, a), rules.step_mm});
    if (!weight) return std::nullopt;
    is_open |= *weight > 0;
  }
  if (!is_open) return std::nullopt;
  const Vec3 middle = rules.field.world_to_voxel * (position + rules.step_mm / 2 * heading);
  const double most = std::pow(surroundings(rules, middle).ceiling(), 2.5 * rules.power);
  for (std::uint32_t trial = 0; trial < rules.max_trials; ++trial) {
    const double turn = std::acos(1 - (1 - std::cos(rules.max_angle)) * draws.uniform(trial, 0));
    const double azimuth = std::numbers::pi * (2.0 * draws.uniform(trial, 1) - 1);
    const Arc arc(position, heading, turn, azimuth, rules.step_mm);
    if (weight_of(rules, arc).value_or(0) > most * draws.uniform(trial, 2)) return arc;
  }
  return std::nullopt;
}

struct Peak {
  Vec3 direction;
  double amplitude;
};

std::optional<Peak> climb(const LocalFod& fod, Vec3 direction) {
  for (std::uint32_t moves = 0; moves < kMaxClimbMoves; ++moves) {
    Vec3 gradient{};
    Mat3 hessian{};
    for (std::size_t i = 0; i < 3; ++i) {
      std::array<std::size_t, 3> once{};
      ++once[i];
      gradient[i] = fod.derivative(direction, once);
      for (std::size_t j = 0; j < 3; ++j) {
        std::array<std::size_t, 3> twice = once;
        ++twice[j];
        hessian[i][j] = fod.derivative(direction, twice);
      }
    }
    // On the sphere, in the axes u and v across the direction.
    const auto [u, v] = axes_across(direction);
    const double gu = dot(gradient, u);
    const double gv = dot(gradient, v);
    const double huu = dot(u, hessian * u) - dot(gradient, direction);
    const double hvv = dot(v, hessian * v) - dot(gradient, direction);
    const double huv = dot(u, hessian * v);
    const double determinant = huu * hvv - huv * huv;
    Vec3 move = (1 / determinant) * ((huv * gv - hvv * gu) * u + (huv * gu - huu * gv) * v);
    if (huu < 0 && determinant > 0 && norm(move) < kMaxClimbMove) {
      if (norm(move) < kLastClimbMove) {
        const double sharpest = -(huu + hvv) / 2 + std::hypot((huu - hvv) / 2, huv);
        if (sharpest > kMaxRidge * determinant / sharpest) return std::nullopt;
        return Peak{normalised(direction + move), fod.amplitude(direction) + dot(gradient, move) / 2};
      }
    } else {
      const double slope = std::hypot(gu, gv);
      if (slope == 0) return std::nullopt;
      const double curvature = (huu * gu * gu + 2 * huv * gu * gv + hvv * gv * gv) / (slope * slope);
      move = std::min<double>(slope / std::abs(curvature), kMaxClimbMove) / slope * (gu * u + gv * v);
    }
    direction = normalised(direction + move);
  }
  return std::nullopt;
}

/// `start` gives the direction at a seed, if there is one, and `grow` adds a half's points after the seed.
template <class Start, class Grow>
void grow_from_seeds(const FodRules& rules, std::uint64_t first, std::span<const Point> seeds, Halves& halves,
                     Start start, Grow grow) {
  halves = {};
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    const Vec3 seed = to_vec3(seeds[i]);
    const std::optional<LocalFod> fod = rules.in_mask(seed) ? fod_at(rules.field, seed) : std::nullopt;
    const std::optional<Vec3> heading =
        fod ? start(*fod, Draws::of(rules.rng_seed, first + i, Draws::Use::seed)) : std::nullopt;
    for (const Draws::Use half : {Draws::Use::forward, Draws::Use::backward}) {
      const std::size_t before = halves.points.size();
      if (heading) {
        halves.points.push_back(seeds[i]);
        grow(first + i, half, seed, (half == Draws::Use::forward ? 1.0 : -1.0) * *heading);
      }
      halves.halves.push_back({before, static_cast<std::uint32_t>(halves.points.size() - before)});
    }
  }
}

}  // namespace

void draw_arcs_reference(const ArcRules& rules, std::uint64_t first, std::span<const Point> seeds,
                         Halves& halves) {
  const auto start = [&](const LocalFod& fod, const Draws& draws) -> std::optional<Vec3> {
    for (std::uint32_t trial = 0; trial < kMaxTrials; ++trial) {
      if (fod.amplitude(any_direction(draws, trial)) > rules.cutoff) return any_direction(draws, trial);
    }
    return std::nullopt;
  };
  const auto grow = [&](std::uint64_t seed, Draws::Use half, Vec3 position, Vec3 heading) {
    for (std::uint32_t step = 0; step < rules.max_steps; ++step) {
      const std::optional<Arc> arc =
          draw_arc(rules, position, heading, Draws::of(rules.rng_seed, seed, half).at_step(step));
      if (!arc) return;
      std::size_t thirds = 0;
      while (thirds < 3 && rules.in_mask(arc->points[thirds])) ++thirds;
      if (thirds > 0) halves.points.push_back(to_point(arc->points[thirds - 1]));
      if (thirds < 3) return;
      position = arc->points[2];
      heading = arc->tangents[2];
    }
  };
  grow_from_seeds(rules, first, seeds, halves, start, grow);
}

void follow_peaks_reference(const FodRules& rules, std::uint64_t first, std::span<const Point> seeds,
                            Halves& halves) {
  const auto peak_from = [&](const LocalFod& fod, const Vec3& direction) -> std::optional<Vec3> {
    const std::optional<Peak> peak = climb(fod, direction);
    return peak && peak->amplitude > rules.cutoff ? std::optional(peak->direction) : std::nullopt;
  };
  const auto start = [&](const LocalFod& fod, const Draws& draws) {
    return peak_from(fod, any_direction(draws, 0));
  };
  const auto grow = [&](std::uint64_t /*seed*/, Draws::Use /*half*/, Vec3 position, Vec3 heading) {
    for (std::uint32_t step = 0; step < rules.max_steps; ++step) {
      position = position + rules.step_mm * heading;
      if (!rules.in_mask(position) || !nearest_voxel(rules.field.grid, rules.field.world_to_voxel * position))
        return;
      halves.points.push_back(to_point(position));
      const std::optional<LocalFod> fod = fod_at(rules.field, position);
      const std::optional<Vec3> peak = fod ? peak_from(*fod, heading) : std::nullopt;
      if (!peak || dot(*peak, heading) < std::cos(rules.max_angle)) return;
      heading = *peak;
    }
  };
  grow_from_seeds(rules, first, seeds, halves, start, grow);
}

}  // namespace tracta::mri
