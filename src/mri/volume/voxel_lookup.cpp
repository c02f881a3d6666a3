#include "mri/volume/voxel_lookup.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/volume/voxel_lookup.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// In double precision and in the scalar code's order, so that a point on a voxel's face falls alike.
void look_up_voxels(const Grid& grid, const Affine& world_to_voxel, std::span<const Point> points,
                    std::int32_t* voxels) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<float, decltype(d)> floats;
  const hn::Rebind<std::int32_t, decltype(d)> integers;
  const Affine map = world_to_voxel;
  const Vec3 size{static_cast<double>(grid.size[0]), static_cast<double>(grid.size[1]),
                  static_cast<double>(grid.size[2])};

  const auto look_up = [&](const Point* first, std::int32_t* found) HWY_ATTR {
    hn::Vec<decltype(floats)> xs;
    hn::Vec<decltype(floats)> ys;
    hn::Vec<decltype(floats)> zs;
    hn::LoadInterleaved3(floats, reinterpret_cast<const float*>(first), xs, ys, zs);
    const auto x = hn::PromoteTo(d, xs);
    const auto y = hn::PromoteTo(d, ys);
    const auto z = hn::PromoteTo(d, zs);
    const auto along = [&](std::size_t axis) HWY_ATTR {
      const Vec3& row = map.linear[axis];
      return hn::Floor(hn::Set(d, row[0]) * x + hn::Set(d, row[1]) * y + hn::Set(d, row[2]) * z +
                       hn::Set(d, map.offset[axis]) + hn::Set(d, 0.5));
    };
    const auto i = along(0);
    const auto j = along(1);
    const auto k = along(2);
    const auto inside = hn::And(hn::And(hn::Min(hn::Min(i, j), k) >= hn::Zero(d), i < hn::Set(d, size[0])),
                                hn::And(j < hn::Set(d, size[1]), k < hn::Set(d, size[2])));
    const auto index = hn::MulAdd(hn::MulAdd(k, hn::Set(d, size[1]), j), hn::Set(d, size[0]), i);
    hn::StoreU(hn::DemoteTo(integers, hn::IfThenElse(inside, index, hn::Set(d, kNoVoxel))), integers, found);
  };

  constexpr std::size_t kLanes = hn::MaxLanes(d);
  std::array<Point, kLanes> padded{};
  std::array<std::int32_t, kLanes> found{};
  const bool is_short = points.size() < kLanes;
  if (is_short) std::ranges::copy(points, padded.begin());
  const std::span<const Point> whole = is_short ? padded : points;
  std::int32_t* const results = is_short ? found.data() : voxels;
  for (std::size_t next = 0; next < whole.size(); next += kLanes) {
    // The last vector overlaps the one before it.
    const std::size_t first = std::min(next, whole.size() - kLanes);
    look_up(&whole[first], results + first);
  }
  if (is_short) std::copy_n(found.begin(), points.size(), voxels);
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(look_up_voxels);

void nearest_voxels(const Grid& grid, const Affine& world_to_voxel, std::span<const Point> points,
                    std::int32_t* voxels) {
  HWY_DYNAMIC_DISPATCH(look_up_voxels)(grid, world_to_voxel, points, voxels);
}

}  // namespace tracta::mri
#endif
