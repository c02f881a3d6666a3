// Voxel axes that are another grid's in another order or direction, and BIDS's names for them.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "tracta/image.hpp"

namespace tracta::mri {

struct SignedAxis {
  std::size_t axis = 0;
  /// 1 towards higher indices, and -1 towards lower ones.
  int sign = 1;
};

/// From "i", "j-" and the like. Also takes capitals, a sign in front, and the x, y and z of early BIDS.
std::optional<SignedAxis> parse_axis(std::string_view text);
/// A sign of 0 is left out, as 1 is.
std::string axis_name(SignedAxis direction);

/// Where each of a grid's axes goes.
using AxisOrder = std::array<SignedAxis, 3>;

inline SignedAxis reordered(SignedAxis direction, const AxisOrder& order) {
  return {order.at(direction.axis).axis, direction.sign * order.at(direction.axis).sign};
}
/// The same voxels at the same places, counted along the new axes.
Grid reordered(const Grid& grid, const AxisOrder& order);
Image reordered(const Image& image, const AxisOrder& order);

/// The order that brings the grid's axes nearest to the columns of `axes`.
AxisOrder order_towards(const Grid& grid, const Mat3& axes);

}  // namespace tracta::mri
