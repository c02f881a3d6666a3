#pragma once

#include <span>
#include <string>

#include "base/plot/canvas.hpp"
#include "tracta/geometry.hpp"

namespace tracta::mri {

struct DirectionMark {
  /// A unit vector in world axes, which stands for its opposite too.
  Vec3 direction{};
  plot::Colour colour;
  std::string label;
};

/// The upper half of the sphere seen from above, in Lambert's equal-area projection, so that
/// directions which are spread evenly look so.
plot::Canvas draw_direction_plot(std::span<const DirectionMark> marks, int side, double text_size);

}  // namespace tracta::mri
