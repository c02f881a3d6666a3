#include "mri/fod/axes.hpp"

#include <algorithm>

#include "base/math/algebra.hpp"

namespace tracta::mri {

std::span<const Vec3> even_axes() {
  static const std::vector<Vec3> kAxes = [] {
    std::vector<Vec3> axes{
#include "mri/fod/axes.inc"
    };
    for (Vec3& axis : axes) axis = normalised(axis);
    return axes;
  }();
  return kAxes;
}

std::vector<Vec3> sparse_axes() {
  constexpr double kNearestCosine = 0.927;
  std::vector<Vec3> axes;
  for (const Vec3& axis : even_axes()) {
    const auto is_near = [&](const Vec3& other) { return std::abs(dot(axis, other)) > kNearestCosine; };
    if (std::ranges::none_of(axes, is_near)) axes.push_back(axis);
  }
  return axes;
}

}  // namespace tracta::mri
