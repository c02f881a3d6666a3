// The cells of a row lie across the lanes, so that only the moving image needs gathers.
#include <algorithm>

#include "base/math/algebra.hpp"
#include "mri/registration/cell_sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/registration/cell_sums_simd.cpp"
#include <hwy/foreach_target.h>

#include "base/math/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {
using namespace tracta::HWY_NAMESPACE;
namespace {

static_assert(Cells::kLeastWidth >= kLanes + 2);

HWY_INLINE Floats mix(Floats a, Floats b, Floats share) { return MulAdd(share, b - a, a); }

/// From the 27 knots round each cell to its 8 voxels, one axis at a time.
HWY_INLINE void spread_knots(const float* own, const Size& stride, Floats (&voxels)[8]) {
  const Floats quarter = splat(0.25F);
  Floats planes[3][4];
  HWY_UNROLL(3) for (std::size_t z = 0; z < 3; ++z) {
    Floats rows[3][2];
    HWY_UNROLL(3) for (std::size_t y = 0; y < 3; ++y) {
      const float* const knot = own - stride[2] - stride[1] + z * stride[2] + y * stride[1];
      rows[y][0] = mix(load(knot), load(knot - 1), quarter);
      rows[y][1] = mix(load(knot), load(knot + 1), quarter);
    }
    HWY_UNROLL(4)
    for (std::size_t k = 0; k < 4; ++k) planes[z][k] = mix(rows[1][k & 1], rows[k & 2][k & 1], quarter);
  }
  HWY_UNROLL(8)
  for (std::size_t k = 0; k < 8; ++k) voxels[k] = mix(planes[1][k & 3], planes[k / 4 * 2][k & 3], quarter);
}

class MovingLanes {
 public:
  MovingLanes(const Source& moving, const Affine& affine)
      : values_(moving.values.data()), stride_(strides_of(moving.size)) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      rows_[axis] = to_point(affine.linear[axis]);
      offset_[axis] = static_cast<float>(affine.offset[axis]);
      last_[axis] = static_cast<float>(moving.size[axis] - 1);
      tolerance_[axis] = static_cast<float>(moving.tolerance[axis]);
    }
  }

  /// Clears `seen` in the lanes that lie outside.
  HWY_INLINE Floats operator()(const Vectors& point, Flags& seen) const {
    Floats t[3];
    Ints index = Zero(kInts);
    HWY_UNROLL(3) for (std::size_t axis = 0; axis < 3; ++axis) {
      const Point& row = rows_[axis];
      const Floats voxel = dot({splat(row.x), splat(row.y), splat(row.z)}, point) + splat(offset_[axis]);
      const Floats within = Min(IfThenElseZero(Gt(voxel, zeros()), voxel), splat(last_[axis]));
      seen = And(seen, Le(Abs(voxel - within), splat(tolerance_[axis])));
      const Ints below = ConvertTo(kInts, Min(within, splat(last_[axis] - 1)));
      t[axis] = within - ConvertTo(kFloats, below);
      index = index + (axis == 0 ? below : below * Set(kInts, static_cast<int>(stride_[axis])));
    }
    Floats edges[4];
    HWY_UNROLL(4) for (std::size_t edge = 0; edge < 4; ++edge) {
      const float* const corner = values_ + edge % 2 * stride_[1] + edge / 2 * stride_[2];
      edges[edge] = mix(GatherIndex(kFloats, corner, index), GatherIndex(kFloats, corner + 1, index), t[0]);
    }
    return mix(mix(edges[0], edges[1], t[1]), mix(edges[2], edges[3], t[1]), t[2]);
  }

 private:
  const float* values_;
  Size stride_;
  Point rows_[3]{};
  float offset_[3]{}, last_[3]{}, tolerance_[3]{};
};

}  // namespace

void sum_cell_lanes(const Cells& cells, const CellWarp& warp, const Source& moving, std::size_t z,
                    CellSums& sums) {
  const MovingLanes read(moving, warp.affine);
  const Size stride = strides_of(cells.size);
  for (std::size_t y = 0; y < cells.size[1]; ++y) {
    const std::size_t row = z * cells.size[1] + y;
    for (std::size_t start = cells.stretches[row][0]; start < cells.stretches[row][1]; start += kLanes) {
      const std::size_t x = std::min(start, cells.size[0] - 1 - kLanes), cell = row * cells.size[0] + x;
      Floats shifts[3][8];
      for (std::size_t axis = 0; axis < 3; ++axis)
        spread_knots(&warp.shifts[axis][cell], stride, shifts[axis]);
      const Floats first = splat(2) * Iota(kFloats, static_cast<float>(x));
      Floats values[8];
      Flags seen = Eq(zeros(), zeros());
      for (std::size_t corner = 0; corner < 8; ++corner) {
        values[corner] = read({first + splat(static_cast<float>(corner & 1)) + shifts[0][corner],
                               splat(static_cast<float>(2 * y + (corner >> 1 & 1))) + shifts[1][corner],
                               splat(static_cast<float>(2 * z + (corner >> 2))) + shifts[2][corner]},
                              seen);
      }
      Floats sum = zeros(), squared = zeros(), with_fixed = zeros(), with_slope[3]{zeros(), zeros(), zeros()};
      HWY_UNROLL(8) for (std::size_t corner = 0; corner < 8; ++corner) {
        sum = sum + values[corner];
        squared = MulAdd(values[corner], values[corner], squared);
        with_fixed = MulAdd(values[corner], load(&cells.corners[corner][cell]), with_fixed);
        HWY_UNROLL(3) for (std::size_t axis = 0; axis < 3; ++axis) {
          const float* const after =
              &cells.corners[corner ^ std::size_t{1} << axis][cell + (corner >> axis & 1) * stride[axis]];
          with_slope[axis] =
              MulAdd(values[corner], load(after) - load(after - stride[axis]), with_slope[axis]);
        }
      }
      store(sum, &sums.moving[cell]);
      store(squared, &sums.squared[cell]);
      store(with_fixed, &sums.with_fixed[cell]);
      for (std::size_t axis = 0; axis < 3; ++axis)
        store(splat(0.5F) * with_slope[axis], &sums.with_slope[axis][cell]);
      store(IfThenElseZero(seen, splat(1)), &sums.seen[cell]);
    }
  }
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(sum_cell_lanes);

void sum_cells_simd(const Cells& cells, const CellWarp& warp, const Source& moving, std::size_t z,
                    CellSums& sums) {
  HWY_DYNAMIC_DISPATCH(sum_cell_lanes)(cells, warp, moving, z, sums);
}

}  // namespace tracta::mri
#endif
