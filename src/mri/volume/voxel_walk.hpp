// The voxels that a straight step passes through, after Amanatides and Woo (Eurographics 1987).
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/math/algebra.hpp"
#include "mri/volume/voxel_lookup.hpp"
#include "tracta/region.hpp"

namespace tracta::mri {

/// The shares of `step`, from 0 to 1, between which it is in the box, if it ever is.
inline std::optional<std::array<double, 2>> part_in_box(const Box& box, const Vec3& from, const Vec3& step) {
  double enters = 0;
  double leaves = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (step[axis] == 0) {
      if (from[axis] < box.low[axis] || from[axis] > box.high[axis]) return std::nullopt;
      continue;
    }
    const double at_low = (box.low[axis] - from[axis]) / step[axis];
    const double at_high = (box.high[axis] - from[axis]) / step[axis];
    enters = std::max(enters, std::min(at_low, at_high));
    leaves = std::min(leaves, std::max(at_low, at_high));
  }
  if (enters > leaves) return std::nullopt;
  return std::array{enters, leaves};
}

/// The plain way, for references: cuts a step at every face, and calls `visit` for each piece in order, with
/// the voxel of its middle, if any, and its share of the step. Both are in voxel coordinates.
template <class Visit>
void cut_at_faces(const Grid& grid, const Vec3& from, const Vec3& step, Visit visit) {
  std::vector<double> cuts{0, 1};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (std::size_t face = 0; face <= grid.size[axis] && step[axis] != 0; ++face) {
      const double share = (static_cast<double>(face) - 0.5 - from[axis]) / step[axis];
      if (share > 0 && share < 1) cuts.push_back(share);
    }
  }
  std::ranges::sort(cuts);
  for (std::size_t cut = 1; cut < cuts.size(); ++cut) {
    const double share = cuts[cut] - cuts[cut - 1];
    if (share * norm(step) > kGrazingLength)
      visit(nearest_voxel(grid, from + (cuts[cut - 1] + cuts[cut]) / 2 * step), share);
  }
}

/// Calls `visit` with the index of each voxel on the way, in order. The ends are voxel coordinates, and may
/// lie anywhere.
template <class Visit>
void walk_voxels(const Grid& grid, const Vec3& start, const Vec3& end, Visit visit) {
  // From here on, faces lie at whole numbers.
  const Vec3 from = start + Vec3{0.5, 0.5, 0.5};
  const Vec3 step = end - start;
  const Vec3 size{static_cast<double>(grid.size[0]), static_cast<double>(grid.size[1]),
                  static_cast<double>(grid.size[2])};
  const double grazing = kGrazingLength / norm(step);
  Vec3 first = from;
  Vec3 last = end + Vec3{0.5, 0.5, 0.5};
  const bool starts_inside = nearest_voxel(grid, start).has_value();
  const bool ends_inside = nearest_voxel(grid, end).has_value();
  if (!starts_inside || !ends_inside) {
    const auto part = part_in_box({{}, size}, from, step);
    if (!part || !((*part)[1] - (*part)[0] > grazing)) return;
    if (!nearest_voxel(grid, start + ((*part)[0] + (*part)[1]) / 2 * step)) return;
    if (!starts_inside) first = from + ((*part)[0] + grazing / 2) * step;
    if (!ends_inside) last = from + ((*part)[1] - grazing / 2) * step;
  }

  std::int32_t index = 0;
  std::array<std::int32_t, 3> strides{};
  std::array<std::int32_t, 3> faces_left{};
  // As shares of the step.
  Vec3 next_face{};
  Vec3 face_spacing{};
  for (std::int32_t axis = 0, stride = 1; axis < 3; stride *= static_cast<std::int32_t>(grid.size[axis++])) {
    const auto place = [&](const Vec3& point) {
      return static_cast<std::int32_t>(std::min(std::max(0.0, point[axis]), size[axis] - 1));
    };
    const std::int32_t at = place(first);
    const std::int32_t way = place(last) - at;
    index += at * stride;
    strides[axis] = way < 0 ? -stride : stride;
    faces_left[axis] = std::abs(way);
    if (way == 0) continue;
    face_spacing[axis] = 1 / std::abs(step[axis]);
    next_face[axis] = std::abs(at + (way > 0 ? 1 : 0) - from[axis]) * face_spacing[axis];
  }
  visit(index);
  while (faces_left[0] + faces_left[1] + faces_left[2] > 0) {
    double nearest = INFINITY;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (faces_left[axis] > 0) nearest = std::min(nearest, next_face[axis]);
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (faces_left[axis] == 0 || next_face[axis] > nearest + grazing) continue;
      --faces_left[axis];
      index += strides[axis];
      next_face[axis] += face_spacing[axis];
    }
    visit(index);
  }
}

}  // namespace tracta::mri
