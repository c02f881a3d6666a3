#include "mri/fod/axes.hpp"

#include <vector>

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

}  // namespace tracta::mri
