// What the backends of the two trackers on FODs share. All make the same random draws, so they give the same
// fibres but for rounding.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/math/random.hpp"
#include "mri/tracking/fod_field.hpp"
#include "mri/tracking/halves.hpp"

namespace tracta::mri {

/// FODs are interpolated trilinearly, and there is none in an empty voxel or outside the grid. Every point of
/// a fibre lies in the grid and in the mask.
struct FodRules {
  const FodField& field;
  /// Null for none.
  const Mask* mask;
  Affine world_to_mask;
  double step_mm;
  /// Radians, up to a right angle.
  double max_angle;
  double cutoff;
  std::uint32_t max_steps;
  std::uint64_t rng_seed;

  bool in_mask(const Vec3& world) const {
    if (mask == nullptr) return true;
    const auto voxel = nearest_voxel(mask->grid, world_to_mask * world);
    return voxel && mask->inside[*voxel] != 0;
  }
};

/// How an arc leaves its heading: the angle through which it turns, as a vector in the two axes across it.
using Bend = std::array<float, 2>;

/// A step is a circular arc whose end direction lies within the angle. With the amplitudes along its tangent
/// at ⅓, ⅔ and 1, its weight is f₁·f₂·√f₃ to the power, or 0 if one is under the cutoff. It is drawn by
/// rejection. A half ends at the last third of an arc that lies in the mask.
struct ArcRules : FodRules {
  double power;
  /// A half ends after so many rejections in a row.
  std::uint32_t max_trials;
  /// A half also ends where all of these arcs have no weight, or one leaves the FODs before it falls under
  /// the cutoff. The first is straight.
  std::vector<Bend> probes;
  /// Every arc and probe stays within so many voxels, along each axis, of the point half a step straight on.
  std::array<float, 3> reach;
};

ArcRules arc_rules(const FodRules& rules, double power);

/// Of a seed's direction, and of an arc at the usual power.
inline constexpr std::uint32_t kMaxTrials = 1000;

/// What the arcs of one step can meet. `middle` is the point half a step straight on, in voxels.
CubeBounds surroundings(const ArcRules& rules, const Vec3& middle);

/// Two unit vectors across a third (Duff and others, 2017).
template <class Real>
[[gnu::always_inline]] inline std::array<std::array<Real, 3>, 2> axes_across(
    const std::array<Real, 3>& heading) {
  const auto [x, y, z] = heading;
  const Real sign = std::copysign(Real{1}, z);
  const Real a = -1 / (sign + z);
  return {{{1 + sign * x * x * a, sign * x * y * a, -sign * x}, {x * y * a, sign + y * y * a, -y}}};
}

/// A deterministic step climbs from the last direction to a peak. Where the FOD curves down every way and the
/// peak is near, a move is Newton's; elsewhere it is Newton's along the gradient alone. All are in radians.
inline constexpr float kMaxClimbMove = 0.2F;
/// One of Newton's moves that is shorter is the last, and leaves an error of about its square.
inline constexpr float kLastClimbMove = 0.02F;
inline constexpr std::uint32_t kMaxClimbMoves = 50;
/// A peak that curves so many times more one way than the other is a ridge, which gives no direction.
/// SD_STREAM stops there too, because its steepest ascent does not converge. Without this, fibres are a tenth
/// longer.
inline constexpr float kMaxRidge = 20;

/// The random numbers of a seed's direction, or of one of its halves. They come from a hash of a counter,
/// which costs a tenth of Philox's time; Philox gives the keys.
struct Draws {
  enum class Use : std::uint8_t { forward, backward, seed };

  static constexpr std::uint32_t kFirstFactor = 0x21F0AAAD;
  static constexpr std::uint32_t kSecondFactor = 0x735A2D97;
  static constexpr std::uint32_t kStride = 0x9E3779B9;

  /// The seeder's draws have the low numbers.
  static Draws of(std::uint64_t rng_seed, std::uint64_t seed, Use use) {
    const auto words = random_words(rng_seed, seed, (static_cast<std::uint32_t>(use) + 1) << 30);
    return {words[0], words[1], words[2] | 1U, words[3] | 1U};
  }

  /// Each step of a half has keys of its own.
  Draws at_step(std::uint32_t step) const {
    return {start + step * start_stride, twist + step * twist_stride};
  }

  /// One of a trial's three numbers, strictly between 0 and 1.
  float uniform(std::uint32_t trial, std::uint32_t which) const {
    std::uint32_t word = start + (3 * trial + which) * kStride;
    word = (word ^ word >> 16) * kFirstFactor;
    word = (word ^ word >> 15 ^ twist) * kSecondFactor;
    return unit_interval(word ^ word >> 15);
  }

  std::uint32_t start;
  std::uint32_t twist;
  std::uint32_t start_stride;
  std::uint32_t twist_stride;
};

/// `first` is the seeder's index of the first of the seeds.
void draw_arcs_reference(const ArcRules& rules, std::uint64_t first, std::span<const Point> seeds,
                         Halves& halves);
void draw_arcs_simd(const ArcRules& rules, std::uint64_t first, std::span<const Point> seeds, Halves& halves);
void follow_peaks_reference(const FodRules& rules, std::uint64_t first, std::span<const Point> seeds,
                            Halves& halves);
void follow_peaks_simd(const FodRules& rules, std::uint64_t first, std::span<const Point> seeds,
                       Halves& halves);

}  // namespace tracta::mri
