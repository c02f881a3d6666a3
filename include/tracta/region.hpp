#pragma once

#include <memory>
#include <variant>

#include "tracta/geometry.hpp"
#include "tracta/image.hpp"

namespace [[gnu::visibility("default")]] tracta {

struct Sphere {
  Vec3 centre{};
  double radius = 0;
};

/// Aligned with the world axes.
struct Box {
  Vec3 low{};
  Vec3 high{};
};

/// The points whose coordinate on world axis `axis` (0 to 2) equals `position`.
struct Plane {
  int axis = 0;
  double position = 0;
};

/// A part of world space. A fibre touches a sphere, a box or a mask when one of its points lies
/// inside, and a plane when it reaches or crosses it.
using Region = std::variant<Sphere, Box, Plane, std::shared_ptr<const Mask>>;

}  // namespace tracta
