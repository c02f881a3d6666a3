// Images whose true values are known in closed form.
#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "base/math/algebra.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::testing {

/// Rodrigues' formula; the angle is in radians.
inline Mat3 rotation(const Vec3& axis, double angle) {
  const Vec3 unit = normalised(axis);
  Mat3 columns{};
  for (std::size_t i = 0; i < 3; ++i) {
    const Vec3& e = kIdentity[i];
    columns[i] = std::cos(angle) * e + std::sin(angle) * cross(unit, e) +
                 ((1 - std::cos(angle)) * dot(unit, e)) * unit;
  }
  return transposed(columns);
}

/// Its middle is at the origin.
inline Grid centred_grid(std::array<std::size_t, 3> size, const Mat3& axes = kIdentity) {
  const Vec3 middle{(size[0] - 1) / 2.0, (size[1] - 1) / 2.0, (size[2] - 1) / 2.0};
  return {size, {axes, -1.0 * (axes * middle)}};
}

/// Oblique and left-handed, with voxels of three different sides.
inline Mat3 awkward_axes() { return rotation({1, 2, 3}, 0.6) * Mat3{{{-1.5, 0, 0}, {0, 2, 0}, {0, 0, 2.5}}}; }

template <std::size_t kVolumes>
Image image_of(const Grid& grid,
               const std::function<std::array<double, kVolumes>(const Vec3& world)>& values_at) {
  const mri::FloatImage image(grid, kVolumes);
  const std::size_t voxels = grid.voxel_count();
  for (std::size_t voxel = 0; voxel < voxels; ++voxel) {
    const auto values = values_at(grid.voxel_to_world * voxel_coordinates(grid, voxel));
    for (std::size_t i = 0; i < kVolumes; ++i)
      image.values[i * voxels + voxel] = static_cast<float>(values[i]);
  }
  return image.image;
}

/// xx yy zz xy xz yz, in mm²/s. The eigenvalues are in µm²/ms, and their vectors are the columns of `axes`.
inline std::array<double, 6> tensor_of(const Vec3& eigenvalues, const Mat3& axes) {
  const Vec3 l = 1e-3 * eigenvalues;
  const Mat3 d = axes * Mat3{{{l[0], 0, 0}, {0, l[1], 0}, {0, 0, l[2]}}} * transposed(axes);
  return {d[0][0], d[1][1], d[2][2], d[0][1], d[0][2], d[1][2]};
}

/// Eigenvalues 1.7, 0.3 and 0.3, so FA is 0.799; for a zero direction, isotropic.
inline std::array<double, 6> tensor_along(const Vec3& direction) {
  const Vec3 v = std::sqrt(1.4e-3) * normalised(direction);
  return {3e-4 + v[0] * v[0], 3e-4 + v[1] * v[1], 3e-4 + v[2] * v[2], v[0] * v[1], v[0] * v[2], v[1] * v[2]};
}

}  // namespace tracta::testing
