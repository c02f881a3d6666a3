// What the phantoms are made of: bundles that are arcs of circles, a gradient table, and noise.
#pragma once

#include <array>
#include <cstdint>
#include <numbers>
#include <vector>

#include "base/math/algebra.hpp"
#include "tracta/diffusion.hpp"

namespace tracta::mri {

inline constexpr double kPhantomDegree = std::numbers::pi / 180;
/// Of white matter without weighting.
inline constexpr double kPhantomWhiteSignal = 800;
inline constexpr double kPhantomSignalToNoise = 25;

/// Fibres are the circles round one axis that pass through an elliptical cross-section. Lengths in mm.
struct ArcBundle {
  Vec3 centre;
  /// Unit vectors at right angles: the axis, and from the centre to the middle of the arc.
  Vec3 axis;
  Vec3 outward;
  double radius;
  double half_angle;
  double half_thickness;
  double half_width;

  /// Which circle a point is on: its radius, and its height along the axis.
  std::array<double, 2> circle_through(const Vec3& point) const {
    return {norm(cross(axis, point - centre)), dot(axis, point - centre)};
  }
  /// From the middle of the arc, in radians.
  double angle_at(const Vec3& point) const {
    return std::atan2(dot(cross(axis, outward), point - centre), dot(outward, point - centre));
  }
  Vec3 direction_at(const Vec3& point) const { return normalised(cross(axis, point - centre)); }

  /// Whether the point lies at least `margin` inside.
  bool holds(const Vec3& point, double margin = 0) const;

  /// Adds the fibre at this place in the cross-section, whose rim is the unit circle, with steps of 1 mm.
  void add_fibre(double across, double aside, FibreBatch& fibres) const;
};

/// Water that diffuses alike all round one direction. Diffusivities in mm²/s.
struct PhantomTissue {
  double signal = 0;
  double across = 0;
  double along = 0;
  Vec3 direction{};

  double signal_under(const Gradient& gradient) const {
    const double cosine = dot(gradient.direction, direction);
    return signal > 0 ? signal * std::exp(-gradient.b * (across + (along - across) * cosine * cosine)) : 0;
  }
};

/// Three volumes at b=0, and 30 directions at b=1000 on a golden-angle spiral over a hemisphere.
std::vector<Gradient> phantom_gradients();

/// The magnitude of a complex signal with Gaussian noise in both parts, which is Rician. The noise depends
/// only on the seed and the sample's index.
std::int16_t noisy_phantom_sample(double signal, std::uint64_t seed, std::uint64_t sample);

}  // namespace tracta::mri
