// How the millimetres in a .trk file relate to its grid. A voxel order is in lower case, such as "lps".
#pragma once

#include <string>
#include <string_view>

#include "tracta/geometry.hpp"

namespace tracta::mri {

/// Takes stored millimetres to voxel coordinates.
Affine corner_millimetres_to_voxel(const Vec3& sides);

/// Above 2 for a letter that names no direction.
std::size_t world_axis_of(char code);

/// The voxel order that nibabel, and so DIPY, finds in a matrix. They move the points where the header
/// gives another, and on a steeply tilted grid theirs is not always that of `axis_codes`: the voxel axes
/// choose in turn, the least tilted first.
std::string voxel_order_of(const Mat3& linear);

/// The sum of the cosines between the voxel axes and the world directions that `order` gives them.
double voxel_order_fit(const Mat3& linear, std::string_view order);

/// At a tilt of just 45 degrees, rounding would pick the voxel order. This leans the axes, by a few
/// millionths, towards the one that is written.
Mat3 with_clear_voxel_order(Mat3 linear, std::string_view order);

/// Takes voxel coordinates along the axes `from`, such as "lps", to those along the axes `to`. `size`
/// is along the former. Where the axes are also permuted, this undoes what nibabel does in writing.
Affine reorientation(std::string_view from, std::string_view to, const std::array<std::size_t, 3>& size);

}  // namespace tracta::mri
