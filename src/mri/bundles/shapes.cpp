#include "mri/bundles/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/core/arithmetic.hpp"
#include "base/math/algebra.hpp"

namespace tracta::mri {
namespace {

Point mean_point(std::span<const Point> points) {
  Vec3 sum{};
  for (const Point& point : points) sum = sum + to_vec3(point);
  return to_point(1.0 / static_cast<double>(points.size()) * sum);
}

void put_in_lane(ShapeBlock::Points& lanes, std::size_t lane, const Point& point) {
  lanes[0][lane] = point.x;
  lanes[1][lane] = point.y;
  lanes[2][lane] = point.z;
}

std::optional<ShapeMatch> nearest_shape_reference(std::span<const Shape> shapes, Shape shape, double within) {
  std::optional<ShapeMatch> best;
  for (const bool is_reversed : {false, true}) {
    for (std::size_t index = 0; index < shapes.size(); ++index) {
      const double distance = mean_node_distance(shape, shapes[index]);
      if (distance >= within) continue;
      within = distance;
      best = {index, static_cast<float>(distance), is_reversed};
    }
    std::ranges::reverse(shape);
  }
  return best;
}

}  // namespace

double mean_node_distance(const Shape& a, const Shape& b) {
  double sum = 0;
  for (std::size_t node = 0; node < kShapeNodes; ++node) sum += norm(to_vec3(a[node]) - to_vec3(b[node]));
  return sum / kShapeNodes;
}

ShapeBounds::ShapeBounds(const Shape& shape) {
  constexpr std::size_t kQuarter = kShapeNodes / 4;
  for (std::size_t i = 0; i < 4; ++i)
    quarters[i] = mean_point(std::span(shape).subspan(i * kQuarter, kQuarter));
  centre = mean_point(quarters);
}

ShapeIndex::ShapeIndex(std::vector<Shape> shapes, CpuBackend backend)
    : shapes_(std::move(shapes)), backend_(backend) {
  if (backend == CpuBackend::reference || shapes_.empty()) return;
  const std::vector<ShapeBounds> bounds(shapes_.begin(), shapes_.end());
  std::vector<std::uint32_t> members(shapes_.size());
  std::iota(members.begin(), members.end(), 0);
  blocks_.reserve(divided_upwards(members.size(), ShapeBlock::kSize));
  ShapeBoxes none{};
  none.low[0].fill(INFINITY);
  boxes_.assign(divided_upwards(members.size(), ShapeBlock::kSize * ShapeBlock::kSize), none);
  add_blocks(members, bounds);
}

void ShapeIndex::add_blocks(std::span<std::uint32_t> members, std::span<const ShapeBounds> bounds) {
  Vec3 low = to_vec3(bounds[members.front()].centre), high = low;
  for (const std::uint32_t member : members) {
    const Vec3 centre = to_vec3(bounds[member].centre);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], centre[axis]);
      high[axis] = std::max(high[axis], centre[axis]);
    }
  }
  if (members.size() > ShapeBlock::kSize) {
    const Vec3 sides = high - low;
    const auto axis = static_cast<std::size_t>(std::ranges::max_element(sides) - sides.begin());
    const std::size_t half = divided_upwards(members.size(), 2 * ShapeBlock::kSize) * ShapeBlock::kSize;
    std::ranges::nth_element(members, members.begin() + static_cast<std::ptrdiff_t>(half), {},
                             [&](std::uint32_t member) { return to_vec3(bounds[member].centre)[axis]; });
    add_blocks(members.first(half), bounds);
    add_blocks(members.subspan(half), bounds);
    return;
  }
  ShapeBoxes& boxes = boxes_[blocks_.size() / ShapeBlock::kSize];
  put_in_lane(boxes.low, blocks_.size() % ShapeBlock::kSize, to_point(low));
  put_in_lane(boxes.high, blocks_.size() % ShapeBlock::kSize, to_point(high));
  ShapeBlock& block = blocks_.emplace_back();
  for (std::size_t lane = 0; lane < ShapeBlock::kSize; ++lane) {
    // Spare lanes repeat the last shape.
    const std::uint32_t member = block.index[lane] = members[std::min(lane, members.size() - 1)];
    for (std::size_t i = 0; i < 4; ++i) put_in_lane(block.quarters[i], lane, bounds[member].quarters[i]);
    for (std::size_t i = 0; i < kShapeNodes; ++i) put_in_lane(block.nodes[i], lane, shapes_[member][i]);
  }
}

std::optional<ShapeMatch> ShapeIndex::nearest(const Shape& shape, float within) const {
  return backend_ == CpuBackend::reference ? nearest_shape_reference(shapes_, shape, within)
                                           : nearest_shape_simd(boxes_, blocks_, shape, within);
}

}  // namespace tracta::mri
