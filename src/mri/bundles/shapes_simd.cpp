#include "mri/bundles/shapes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/bundles/shapes_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/math/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {

using namespace tracta::HWY_NAMESPACE;

HWY_INLINE Vectors in_every_lane(const Point& point) {
  return {splat(point.x), splat(point.y), splat(point.z)};
}

HWY_INLINE Vectors from_lane(const ShapeBlock::Points& points, std::size_t lane) {
  return {load(&points[0][lane]), load(&points[1][lane]), load(&points[2][lane])};
}

template <std::size_t kCount>
HWY_INLINE Floats mean_distances(const std::array<Point, kCount>& own, bool is_reversed,
                                 const std::array<ShapeBlock::Points, kCount>& others, std::size_t lane) {
  Floats sum = zeros();
  for (std::size_t i = 0; i < kCount; ++i) {
    const Vectors gap =
        minus(in_every_lane(own[is_reversed ? kCount - 1 - i : i]), from_lane(others[i], lane));
    sum += Sqrt(dot(gap, gap));
  }
  return sum * splat(1.0F / kCount);
}

HWY_INLINE void search_block(const ShapeBlock& block, const Shape& shape, const ShapeBounds& bounds,
                             ShapeMatch& best) {
  for (const bool is_reversed : {false, true}) {
    for (std::size_t first = 0; first < ShapeBlock::kSize; first += kLanes) {
      if (!any(mean_distances(bounds.quarters, is_reversed, block.quarters, first) < splat(best.distance)))
        continue;
      const Floats distances = mean_distances(shape, is_reversed, block.nodes, first);
      std::array<float, kLanes> each;
      store(distances, each.data());
      for_each_flag(distances < splat(best.distance), [&](std::size_t lane) HWY_ATTR {
        if (each[lane] < best.distance) best = {block.index[first + lane], each[lane], is_reversed};
      });
    }
  }
}

ShapeMatch search_blocks(std::span<const ShapeBoxes> boxes, std::span<const ShapeBlock> blocks,
                         const Shape& shape, float within) {
  const ShapeBounds bounds(shape);
  const Vectors centre = in_every_lane(bounds.centre);
  ShapeMatch best{.distance = within};
  for (std::size_t group = 0; group < boxes.size(); ++group) {
    for (std::size_t first = 0; first < ShapeBlock::kSize; first += kLanes) {
      const Vectors below = minus(from_lane(boxes[group].low, first), centre);
      const Vectors above = minus(centre, from_lane(boxes[group].high, first));
      const Vectors gap{Max(Max(below.x, above.x), zeros()), Max(Max(below.y, above.y), zeros()),
                        Max(Max(below.z, above.z), zeros())};
      for_each_flag(dot(gap, gap) < splat(best.distance * best.distance), [&](std::size_t lane) HWY_ATTR {
        search_block(blocks[group * ShapeBlock::kSize + first + lane], shape, bounds, best);
      });
    }
  }
  return best;
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(search_blocks);

std::optional<ShapeMatch> nearest_shape_simd(std::span<const ShapeBoxes> boxes,
                                             std::span<const ShapeBlock> blocks, const Shape& shape,
                                             float within) {
  const ShapeMatch best = HWY_DYNAMIC_DISPATCH(search_blocks)(boxes, blocks, shape, within);
  return best.distance < within ? std::optional(best) : std::nullopt;
}

}  // namespace tracta::mri
#endif
