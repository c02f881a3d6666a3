// The smooth rise and fall of brightness across a head, which comes from the receiving coil.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "tracta/image.hpp"

namespace tracta::mri {

/// The exponential of a quadratic in the position. Away from the voxels that it was fitted to, it stays near
/// the range that it has among them.
class Shading {
 public:
  /// By least squares on the logarithms of `values`, over `tissue`, which has a voxel and only positive
  /// values.
  Shading(std::span<const float> values, const Mask& tissue);

  /// How far the tissue spreads along its longest axis of the grid: the standard deviation, in mm.
  double spread_mm() const { return spread_mm_; }

  /// At each voxel of a grid that has the axes of the tissue's.
  std::vector<float> on(const Grid& grid) const;

 private:
  /// 1, x, y, z, x², y², z², xy, xz and yz.
  static constexpr std::size_t kTerms = 10;
  using Terms = std::array<double, kTerms>;

  /// Positions are along the grid's axes, from the tissue's centre and in units of its spread.
  Affine world_to_position_;
  double spread_mm_ = 0;
  Terms coefficients_{};
  double least_log_ = 0;
  double most_log_ = 0;
};

}  // namespace tracta::mri
