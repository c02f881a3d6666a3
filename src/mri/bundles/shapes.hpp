// Fibres compared by their shapes: the mean distance between 20 evenly spaced nodes, in the better of the two
// directions (Garyfallidis and others, Front Neurosci 6:175, 2012).
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/device/cpu_backend.hpp"
#include "tracta/fibres.hpp"

namespace tracta::mri {

inline constexpr std::size_t kShapeNodes = 20;
using Shape = std::array<Point, kShapeNodes>;

/// Node by node, in millimetres.
double mean_node_distance(const Shape& a, const Shape& b);

struct ShapeMatch {
  std::size_t index = 0;
  float distance = 0;
  /// Whether the two run in opposite directions.
  bool is_reversed = false;
};

/// The distance between the means of some nodes is never more than the mean of their distances. So the
/// centres of two shapes bound their distance from below, and the centres of their quarters bound it closely.
struct ShapeBounds {
  explicit ShapeBounds(const Shape& shape);

  std::array<Point, 4> quarters{};
  Point centre{};
};

/// Shapes side by side, for the lanes. Those of one block have their centres close together.
struct ShapeBlock {
  static constexpr std::size_t kSize = 16;
  /// Indexed [axis][shape].
  using Points = std::array<std::array<float, kSize>, 3>;

  std::array<Points, 4> quarters;
  std::array<Points, kShapeNodes> nodes;
  std::array<std::uint32_t, kSize> index;
};

/// The boxes round the centres of as many blocks. A box that stands for no block is infinitely far away.
struct ShapeBoxes {
  ShapeBlock::Points low, high;
};

class ShapeIndex {
 public:
  /// Their points are finite.
  ShapeIndex(std::vector<Shape> shapes, CpuBackend backend);

  /// Among those that are less than `within` millimetres away.
  std::optional<ShapeMatch> nearest(const Shape& shape, float within) const;

 private:
  void add_blocks(std::span<std::uint32_t> members, std::span<const ShapeBounds> bounds);

  std::vector<Shape> shapes_;
  CpuBackend backend_;
  std::vector<ShapeBlock> blocks_;
  std::vector<ShapeBoxes> boxes_;
};

std::optional<ShapeMatch> nearest_shape_simd(std::span<const ShapeBoxes> boxes,
                                             std::span<const ShapeBlock> blocks, const Shape& shape,
                                             float within);

}  // namespace tracta::mri
