#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tracta/diffusion.hpp"

namespace tracta::mri {

/// Volumes of nearly one b.
struct Shell {
  /// Their mean, rounded; 0 for the unweighted ones.
  double b = 0;
  std::vector<std::size_t> volumes;
};

/// Adds the unit vector unless one of `axes` lies within about 3° of it or of its opposite, as the repeats of
/// a direction do after motion correction.
void add_if_new_axis(std::vector<Vec3>& axes, const Vec3& direction);

/// By rising b. A weighted volume without a direction is in none.
std::vector<Shell> shells_of(std::span<const Gradient> gradients);

}  // namespace tracta::mri
