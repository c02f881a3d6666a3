#include "base/math/algebra.hpp"

#include <algorithm>
#include <limits>

namespace tracta {
namespace {

/// Voxel coordinates of one of the grid's eight outer corners.
Vec3 outer_corner(const Grid& grid, unsigned corner) {
  Vec3 voxel{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    voxel[axis] = (corner >> axis & 1U) != 0 ? static_cast<double>(grid.size[axis]) - 0.5 : -0.5;
  }
  return voxel;
}

}  // namespace

Mat3 operator*(const Mat3& a, const Mat3& b) {
  return transposed({a * column(b, 0), a * column(b, 1), a * column(b, 2)});
}

Mat3 inverse(const Mat3& m) {
  const double scale = 1 / determinant(m);
  return transposed({scale * cross(m[1], m[2]), scale * cross(m[2], m[0]), scale * cross(m[0], m[1])});
}

Mat3 with_unit_columns(const Mat3& m) {
  return transposed({normalised(column(m, 0)), normalised(column(m, 1)), normalised(column(m, 2))});
}

Affine operator*(const Affine& a, const Affine& b) { return {a.linear * b.linear, a * b.offset}; }

Affine inverse(const Affine& a) {
  const Mat3 linear = inverse(a.linear);
  return {linear, -1.0 * (linear * a.offset)};
}

bool is_invertible(const Affine& a) {
  return is_finite(a.offset) && std::isnormal(determinant(a.linear)) &&
         std::abs(determinant(with_unit_columns(a.linear))) > 1e-3;
}

Vec3 voxel_size(const Grid& grid) {
  const Mat3& m = grid.voxel_to_world.linear;
  return {norm(column(m, 0)), norm(column(m, 1)), norm(column(m, 2))};
}

std::string axis_codes(const Grid& grid) {
  Mat3 unclaimed = with_unit_columns(grid.voxel_to_world.linear);
  std::string codes = "???";
  for (int round = 0; round < 3; ++round) {
    std::size_t world = 0;
    std::size_t voxel = 0;
    for (std::size_t entry = 0; entry < 9; ++entry) {
      if (std::abs(unclaimed[entry / 3][entry % 3]) > std::abs(unclaimed[world][voxel])) {
        world = entry / 3;
        voxel = entry % 3;
      }
    }
    codes[voxel] = (unclaimed[world][voxel] > 0 ? "RAS" : "LPI")[world];
    unclaimed[world] = {};
    for (Vec3& row : unclaimed) row[voxel] = 0;
  }
  return codes;
}

bool same_grid(const Grid& a, const Grid& b) {
  if (a.size != b.size) return false;
  const Affine a_to_b = inverse(b.voxel_to_world) * a.voxel_to_world;
  for (unsigned corner = 0; corner < 8; ++corner) {
    const Vec3 voxel = outer_corner(a, corner);
    if (!(norm(a_to_b * voxel - voxel) < 1e-3)) return false;
  }
  return true;
}

std::array<Vec3, 2> world_bounds(const Grid& grid) {
  constexpr double kFar = std::numeric_limits<double>::infinity();
  Vec3 low{kFar, kFar, kFar};
  Vec3 high{-kFar, -kFar, -kFar};
  for (unsigned corner = 0; corner < 8; ++corner) {
    const Vec3 world = grid.voxel_to_world * outer_corner(grid, corner);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], world[axis]);
      high[axis] = std::max(high[axis], world[axis]);
    }
  }
  return {low, high};
}

}  // namespace tracta
