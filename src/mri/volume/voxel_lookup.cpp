#include "mri/volume/voxel_lookup.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/volume/voxel_lookup.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using DoubleTag = hn::ScalableTag<double>;
using Doubles = hn::Vec<DoubleTag>;

struct Places {
  Doubles x, y, z;
};

// Voxel coordinates from the grid's corner, so that faces lie at whole numbers. They are in double precision
// and in the scalar code's order, so that a point on a voxel's face falls alike.
HWY_INLINE Places places_of(const Affine& map, const Point* first) {
  const DoubleTag d;
  const hn::Rebind<float, DoubleTag> floats;
  hn::Vec<decltype(floats)> xs;
  hn::Vec<decltype(floats)> ys;
  hn::Vec<decltype(floats)> zs;
  hn::LoadInterleaved3(floats, reinterpret_cast<const float*>(first), xs, ys, zs);
  const auto x = hn::PromoteTo(d, xs);
  const auto y = hn::PromoteTo(d, ys);
  const auto z = hn::PromoteTo(d, zs);
  const auto along = [&](std::size_t axis) HWY_ATTR {
    const Vec3& row = map.linear[axis];
    return hn::Set(d, row[0]) * x + hn::Set(d, row[1]) * y + hn::Set(d, row[2]) * z +
           hn::Set(d, map.offset[axis]) + hn::Set(d, 0.5);
  };
  return {along(0), along(1), along(2)};
}

HWY_INLINE void store_voxels(Doubles voxels, std::int32_t* to) {
  const hn::Rebind<std::int32_t, DoubleTag> integers;
  hn::StoreU(hn::DemoteTo(integers, voxels), integers, to);
}

void look_up_voxels(const Grid& grid, const Affine& world_to_voxel, std::span<const Point> points,
                    std::int32_t* voxels) {
  const DoubleTag d;
  const Affine map = world_to_voxel;
  const Vec3 size{static_cast<double>(grid.size[0]), static_cast<double>(grid.size[1]),
                  static_cast<double>(grid.size[2])};

  const auto look_up = [&](const Point* first, std::int32_t* found) HWY_ATTR {
    const Places place = places_of(map, first);
    const auto i = hn::Floor(place.x);
    const auto j = hn::Floor(place.y);
    const auto k = hn::Floor(place.z);
    const auto inside = hn::And(hn::And(hn::Min(hn::Min(i, j), k) >= hn::Zero(d), i < hn::Set(d, size[0])),
                                hn::And(j < hn::Set(d, size[1]), k < hn::Set(d, size[2])));
    const auto index = hn::MulAdd(hn::MulAdd(k, hn::Set(d, size[1]), j), hn::Set(d, size[0]), i);
    store_voxels(hn::IfThenElse(inside, index, hn::Set(d, kNoVoxel)), found);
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

/// What steps do along one axis of a grid.
struct AxisSteps {
  /// Parts of the index of a voxel: where a step starts, and what it adds.
  Doubles start, change;
  /// The share of the step at which it crosses a face, where it does.
  Doubles crossing;
  Doubles length;
  hn::Mask<DoubleTag> crosses, is_short_and_inside, is_beside_grid;
};

HWY_INLINE AxisSteps steps_along(Doubles from, Doubles to, std::size_t voxels, std::size_t stride) {
  const DoubleTag d;
  const auto size = hn::Set(d, static_cast<double>(voxels));
  const auto strides = hn::Set(d, static_cast<double>(stride));
  const auto start = hn::Floor(from);
  const auto end = hn::Floor(to);
  const auto low = hn::Min(start, end);
  const auto high = hn::Max(start, end);
  return {start * strides,
          (end - start) * strides,
          (high - from) / (to - from),
          to - from,
          low < high,
          hn::And(high - low <= hn::Set(d, 1), hn::And(low >= hn::Zero(d), high < size)),
          hn::Or(high < hn::Zero(d), low >= size)};
}

HWY_INLINE void find_corners(const Grid& grid, const Affine& map, const Point* points, std::int32_t* first,
                             std::int32_t* second) {
  const DoubleTag d;
  const Places from = places_of(map, points);
  const Places to = places_of(map, points + 1);
  const AxisSteps x = steps_along(from.x, to.x, grid.size[0], 1);
  const AxisSteps y = steps_along(from.y, to.y, grid.size[1], grid.size[0]);
  const AxisSteps z = steps_along(from.z, to.z, grid.size[2], grid.size[0] * grid.size[1]);
  const auto crossing_or = [&](const AxisSteps& axis, double other) HWY_ATTR {
    return hn::IfThenElse(axis.crosses, axis.crossing, hn::Set(d, other));
  };
  const auto length_squared = x.length * x.length + y.length * y.length + z.length * z.length;
  const auto change_at = [&](Doubles share) HWY_ATTR {
    const auto of = [&](const AxisSteps& axis) HWY_ATTR {
      const auto gap = axis.crossing - share;
      return hn::IfThenElseZero(gap * gap * length_squared <= hn::Set(d, kGrazingLength * kGrazingLength),
                                axis.change);
    };
    return of(x) + of(y) + of(z);
  };
  const auto start = x.start + y.start + z.start;
  const auto end = start + x.change + y.change + z.change;
  const auto after_start =
      start + change_at(hn::Min(hn::Min(crossing_or(x, 1), crossing_or(y, 1)), crossing_or(z, 1)));
  const auto before_end =
      end - change_at(hn::Max(hn::Max(crossing_or(x, 0), crossing_or(y, 0)), crossing_or(z, 0)));

  const auto none = hn::Set(d, kNoVoxel);
  const auto is_short = hn::And(hn::And(x.is_short_and_inside, y.is_short_and_inside), z.is_short_and_inside);
  const auto misses_grid = hn::Or(hn::Or(x.is_beside_grid, y.is_beside_grid), z.is_beside_grid);
  store_voxels(hn::IfThenElse(is_short, hn::IfThenElse(after_start == end, none, after_start),
                              hn::IfThenElse(misses_grid, none, hn::Set(d, kNeedsWalk))),
               first);
  const auto has_second = hn::AndNot(hn::Or(before_end == start, before_end == after_start), is_short);
  store_voxels(hn::IfThenElse(has_second, before_end, none), second);
}

void find_voxels_between(const Grid& given_grid, const Affine& world_to_voxel, std::span<const Point> points,
                         std::int32_t* first, std::int32_t* second) {
  // Copies, which no store can change.
  const Grid grid = given_grid;
  const Affine map = world_to_voxel;
  constexpr std::size_t kLanes = hn::MaxLanes(DoubleTag());
  std::size_t step = 0;
  for (; step + kLanes < points.size(); step += kLanes)
    find_corners(grid, map, &points[step], first + step, second + step);
  for (; step + 1 < points.size(); ++step) {
    first[step] = kNeedsWalk;
    second[step] = kNoVoxel;
  }
}

bool find_long_move(std::span<const Point> points, float limit) {
  const hn::ScalableTag<float> d;
  const std::size_t lanes = hn::Lanes(d);
  const auto* const values = reinterpret_cast<const float*>(points.data());
  const std::size_t moves = 3 * (std::max<std::size_t>(points.size(), 1) - 1);
  if (moves < lanes) {
    for (std::size_t i = 0; i < moves; ++i) {
      if (std::abs(values[i + 3] - values[i]) > limit) return true;
    }
    return false;
  }
  auto most = hn::Zero(d);
  for (std::size_t next = 0; next < moves; next += lanes) {
    const float* const at = values + std::min(next, moves - lanes);
    most = hn::Max(most, hn::Abs(hn::LoadU(d, at + 3) - hn::LoadU(d, at)));
  }
  return !hn::AllFalse(d, most > hn::Set(d, limit));
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(look_up_voxels);
HWY_EXPORT(find_voxels_between);
HWY_EXPORT(find_long_move);

void nearest_voxels(const Grid& grid, const Affine& world_to_voxel, std::span<const Point> points,
                    std::int32_t* voxels) {
  HWY_DYNAMIC_DISPATCH(look_up_voxels)(grid, world_to_voxel, points, voxels);
}

void voxels_between(const Grid& grid, const Affine& world_to_voxel, std::span<const Point> points,
                    std::int32_t* first, std::int32_t* second) {
  HWY_DYNAMIC_DISPATCH(find_voxels_between)(grid, world_to_voxel, points, first, second);
}

bool moves_further_than(std::span<const Point> points, float limit) {
  return HWY_DYNAMIC_DISPATCH(find_long_move)(points, limit);
}

}  // namespace tracta::mri
#endif
