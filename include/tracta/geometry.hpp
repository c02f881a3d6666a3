#pragma once

#include <array>
#include <cstddef>

namespace [[gnu::visibility("default")]] tracta {

/// World coordinates are millimetres, with x to the subject's right, y to the front and z up (RAS).
using Vec3 = std::array<double, 3>;
/// Indexed [row][column].
using Mat3 = std::array<Vec3, 3>;

struct Affine {
  Mat3 linear{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  Vec3 offset{};

  bool operator==(const Affine&) const = default;
};

/// A lattice of voxels. Whole voxel coordinates are voxel centres, and the first axis runs fastest.
struct Grid {
  std::array<std::size_t, 3> size{};
  Affine voxel_to_world;

  std::size_t voxel_count() const { return size[0] * size[1] * size[2]; }
  bool operator==(const Grid&) const = default;
};

}  // namespace tracta
