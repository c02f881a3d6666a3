#pragma once

#include <vector>

#include "tracta/geometry.hpp"
#include "tracta/image.hpp"

namespace [[gnu::visibility("default")]] tracta {

/// How one volume was weighted.
struct Gradient {
  /// A unit vector in world axes, or zero.
  Vec3 direction{};
  /// s/mm².
  double b = 0;
  /// What a full B-matrix holds beyond `b · direction · directionᵀ`. Most tables have nothing here.
  Mat3 cross_terms{};
};

/// A volume with b up to this counts as unweighted; the fit still uses its own b.
inline constexpr double kMaxUnweightedB = 50;

/// A diffusion-weighted scan, with one gradient a volume. A volume with a zero direction and
/// b above `kMaxUnweightedB` says nothing about a tensor, and is left out of every computation.
struct Dwi {
  Image image;
  std::vector<Gradient> gradients;
};

}  // namespace tracta
