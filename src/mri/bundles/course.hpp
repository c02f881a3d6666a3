// Where a bundle of the atlas runs in a scan, and which way.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/device/host.hpp"
#include "base/math/symmetric3.hpp"
#include "tracta/fibres.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// The outer product of a vector with itself.
inline Tensor dyad_of(const Vec3& v) {
  return {v[0] * v[0], v[1] * v[1], v[2] * v[2], v[0] * v[1], v[0] * v[2], v[1] * v[2]};
}

class Course {
 public:
  /// The fibres have some points, and all lie within `scan`. `scale` multiplies the lengths that suit a human
  /// brain.
  Course(const FibreBatch& fibres, const Grid& scan, double scale, const Host& host);

  /// A block of the scan's grid, with room round the fibres, and the scan's voxel at its corner.
  const Grid& grid() const { return grid_; }
  const std::array<std::size_t, 3>& corner() const { return corner_; }

  /// The mean dyad of the directions of the fibres near a voxel of the block. It is 0 far from them all.
  const std::array<float, 6>& guide(std::size_t voxel) const { return guides_[voxel]; }

  /// For each point, whether it lies in the block, at a place where its fibre does not run across the bundle.
  std::vector<std::uint8_t> points_on_course(const FibreBatch& fibres) const;

 private:
  Grid grid_;
  std::array<std::size_t, 3> corner_{};
  std::vector<std::array<float, 6>> guides_;
};

}  // namespace tracta::mri
