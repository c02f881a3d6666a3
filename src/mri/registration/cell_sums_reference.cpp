#include <algorithm>

#include "base/math/algebra.hpp"
#include "mri/registration/cell_sums.hpp"

namespace tracta::mri {
namespace {

/// A voxel lies a quarter of the way from its own cell's knot to the next.
Vec3 shift_of_voxel(const Cells& cells, const CellWarp& warp, std::size_t cell, std::size_t corner) {
  Vec3 shift{};
  for (std::size_t neighbour = 0; neighbour < 8; ++neighbour) {
    double weight = 1;
    std::size_t knot = cell;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const bool is_own = (neighbour >> axis & 1) == 0;
      const std::size_t stride = is_own ? 0 : strides_of(cells.size)[axis];
      weight *= is_own ? 0.75 : 0.25;
      knot = (corner >> axis & 1) != 0 ? knot + stride : knot - stride;
    }
    for (std::size_t axis = 0; axis < 3; ++axis) shift[axis] += weight * warp.shifts[axis][knot];
  }
  return shift;
}

}  // namespace

void sum_cells_reference(const Cells& cells, const CellWarp& warp, const Source& moving, std::size_t z,
                         CellSums& sums) {
  Sampled sampled;
  for (std::size_t y = 0; y < cells.size[1]; ++y) {
    const std::size_t row = z * cells.size[1] + y;
    for (std::size_t x = cells.stretches[row][0]; x < cells.stretches[row][1]; ++x) {
      const std::size_t cell = row * cells.size[0] + x;
      SamplePoints places;
      for (std::size_t corner = 0; corner < 8; ++corner) {
        const Vec3 voxel{static_cast<double>(2 * x + (corner & 1)),
                         static_cast<double>(2 * y + (corner >> 1 & 1)),
                         static_cast<double>(2 * z + (corner >> 2))};
        places.add(warp.affine * (voxel + shift_of_voxel(cells, warp, cell, corner)));
      }
      sample_at(places, moving, {}, Gradients::without, CpuBackend::reference, sampled);
      const auto sum_with = [&](const auto& factor) {
        double sum = 0;
        for (std::size_t corner = 0; corner < 8; ++corner)
          sum += double{sampled.values[corner]} * factor(corner);
        return static_cast<float>(sum);
      };
      sums.moving[cell] = sum_with([](std::size_t) { return 1.0; });
      sums.squared[cell] = sum_with([&](std::size_t corner) { return sampled.values[corner]; });
      sums.with_fixed[cell] = sum_with([&](std::size_t corner) { return cells.corners[corner][cell]; });
      for (std::size_t axis = 0; axis < 3; ++axis)
        sums.with_slope[axis][cell] =
            sum_with([&](std::size_t corner) { return cells.slope(corner, cell, axis); });
      sums.seen[cell] = std::ranges::min(sampled.seen);
    }
  }
}

}  // namespace tracta::mri
