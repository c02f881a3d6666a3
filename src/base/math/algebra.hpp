// Three-dimensional vectors, matrices and grids, in double precision.
#pragma once

#include <cmath>
#include <optional>
#include <string>

#include "tracta/fibres.hpp"
#include "tracta/geometry.hpp"

namespace tracta {

inline constexpr Mat3 kIdentity{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

inline Vec3 operator+(const Vec3& a, const Vec3& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
inline Vec3 operator-(const Vec3& a, const Vec3& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
inline Vec3 operator*(double scale, const Vec3& a) { return {scale * a[0], scale * a[1], scale * a[2]}; }
inline double dot(const Vec3& a, const Vec3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
inline double norm(const Vec3& a) { return std::sqrt(dot(a, a)); }
/// A zero vector stays zero.
inline Vec3 normalised(const Vec3& a) {
  const double length = norm(a);
  return length > 0 ? (1 / length) * a : a;
}
inline bool is_finite(const Vec3& a) {
  return std::isfinite(a[0]) && std::isfinite(a[1]) && std::isfinite(a[2]);
}

inline Vec3 to_vec3(const Point& p) { return {p.x, p.y, p.z}; }
inline Point to_point(const Vec3& v) {
  return {static_cast<float>(v[0]), static_cast<float>(v[1]), static_cast<float>(v[2])};
}

inline Vec3 operator*(const Mat3& m, const Vec3& v) { return {dot(m[0], v), dot(m[1], v), dot(m[2], v)}; }
inline Vec3 column(const Mat3& m, std::size_t index) { return {m[0][index], m[1][index], m[2][index]}; }
inline Mat3 transposed(const Mat3& m) { return {column(m, 0), column(m, 1), column(m, 2)}; }
inline double determinant(const Mat3& m) { return dot(m[0], cross(m[1], m[2])); }
Mat3 operator*(const Mat3& a, const Mat3& b);
Mat3 inverse(const Mat3& m);
Mat3 with_unit_columns(const Mat3& m);

inline Vec3 operator*(const Affine& a, const Vec3& v) { return a.linear * v + a.offset; }
Affine operator*(const Affine& a, const Affine& b);
Affine inverse(const Affine& a);
/// Finite, and far from flattening space.
bool is_invertible(const Affine& a);

/// Millimetres along each voxel axis.
Vec3 voxel_size(const Grid& grid);
/// How far a voxel reaches from its centre along a world axis, in millimetres.
inline double voxel_reach(const Grid& grid, std::size_t axis) {
  const Vec3& steps = grid.voxel_to_world.linear[axis];
  return (std::abs(steps[0]) + std::abs(steps[1]) + std::abs(steps[2])) / 2;
}
/// The world direction in which each voxel index grows, such as "LAS".
std::string axis_codes(const Grid& grid);
/// The same size, and every voxel within a thousandth of a voxel of its twin.
bool same_grid(const Grid& a, const Grid& b);
/// The lowest and the highest world coordinates of the grid's outer corners.
std::array<Vec3, 2> world_bounds(const Grid& grid);

inline Vec3 voxel_coordinates(const Grid& grid, std::size_t index) {
  const std::size_t row = index / grid.size[0];
  const std::size_t slice = row / grid.size[1];
  return {static_cast<double>(index % grid.size[0]), static_cast<double>(row % grid.size[1]),
          static_cast<double>(slice)};
}

/// The index of the voxel that holds these voxel coordinates, if any does.
inline std::optional<std::size_t> nearest_voxel(const Grid& grid, const Vec3& voxel) {
  std::size_t index = 0;
  for (std::size_t axis = 3; axis-- > 0;) {
    const double from_corner = voxel[axis] + 0.5;
    if (!(from_corner >= 0 && from_corner < static_cast<double>(grid.size[axis]))) return std::nullopt;
    index = index * grid.size[axis] + static_cast<std::size_t>(from_corner);
  }
  return index;
}

}  // namespace tracta
