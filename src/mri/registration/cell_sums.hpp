// The hot loop of a warp's search: reads the moving image under the warp, and sums it over cells.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "mri/registration/warp.hpp"

namespace tracta::mri {

/// One value for each cell.
using CellValues = std::vector<float>;

/// The fixed image in cells of 2×2×2 voxels. The warp has a knot at the centre of each, and all its
/// statistics are sums of cells, so that an eighth of the work is left after one pass over the voxels.
struct Cells {
  /// So that a row fills a vector.
  static constexpr std::size_t kLeastWidth = 18;

  /// Half the difference of a voxel's neighbours along an axis. The cell is not on a face of the grid.
  float slope(std::size_t corner, std::size_t cell, std::size_t axis) const {
    const std::size_t stride = strides_of(size)[axis], after = cell + (corner >> axis & 1) * stride;
    const CellValues& others = corners[corner ^ std::size_t{1} << axis];
    return (others[after] - others[after - stride]) / 2;
  }

  Size size{};
  /// The voxel that lies (x, y, z) from a cell's first is in `corners[x + 2y + 4z]`.
  std::array<CellValues, 8> corners;
  /// For each row, the first cell that counts and the one after the last. None is on a face of the grid.
  std::vector<std::array<std::size_t, 2>> stretches;
};

/// Over the voxels of each cell, of the moving value m and its products. Some that do not count are set too.
struct CellSums {
  CellValues moving, squared, with_fixed;
  /// With the fixed image's `slope`.
  std::array<CellValues, 3> with_slope;
  /// 1 where all eight voxels lie within the moving image, and else 0.
  CellValues seen;
};

/// A voxel is shifted, by as many voxels as the knots round it say, and then `affine` takes it to the voxels
/// of the moving image, of which there are at least two along each axis.
struct CellWarp {
  const std::array<CellValues, 3>& shifts;
  Affine affine;
};

/// For one slice of cells. `sums` has its sizes.
void sum_cells_reference(const Cells& cells, const CellWarp& warp, const Source& moving, std::size_t z,
                         CellSums& sums);
void sum_cells_simd(const Cells& cells, const CellWarp& warp, const Source& moving, std::size_t z,
                    CellSums& sums);

}  // namespace tracta::mri
