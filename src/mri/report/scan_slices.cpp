#include "mri/report/scan_slices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"
#include "base/plot/font.hpp"
#include "mri/volume/masks.hpp"

namespace tracta::mri {
namespace {

constexpr double kSliceText = 12;
constexpr int kSliceMargin = 19;

/// Black where the marks go.
plot::Canvas within_margin(const plot::Canvas& slice) {
  plot::Canvas inner(slice.width() - 2 * kSliceMargin, slice.height() - 2 * kSliceMargin, plot::kBlack);
  inner.paste(slice, -kSliceMargin, -kSliceMargin);
  plot::Canvas framed(slice.width(), slice.height(), plot::kBlack);
  framed.paste(inner, kSliceMargin, kSliceMargin);
  return framed;
}

}  // namespace

SliceRow::SliceRow(const Mask& mask, int width, std::span<const Cut> cuts) {
  constexpr std::size_t kMostVoxels = 20'000;
  const std::size_t stride = count_inside(mask) / kMostVoxels + 1;
  Box box = empty_box();
  std::array<std::vector<double>, 3> coordinates;
  for (std::size_t voxel = 0, seen = 0; voxel < mask.inside.size(); ++voxel) {
    if (mask.inside[voxel] == 0 || seen++ % stride != 0) continue;
    const Vec3 world = mask.grid.voxel_to_world * voxel_coordinates(mask.grid, voxel);
    include(box, world);
    for (std::size_t axis = 0; axis < 3; ++axis) coordinates[axis].push_back(world[axis]);
  }
  if (is_empty(box)) {
    const auto [low, high] = world_bounds(mask.grid);
    box = {low, high};
    for (std::size_t axis = 0; axis < 3; ++axis) coordinates[axis] = {(low[axis] + high[axis]) / 2};
  }
  const double voxel_side = std::ranges::max(voxel_size(mask.grid));
  const Vec3 room = 1.5 * Vec3{voxel_side, voxel_side, voxel_side};

  std::vector<View> views;
  for (const auto& [view, share] : cuts) {
    views.push_back(view);
    positions_.push_back(quantile_of(coordinates[depth_axis(view)], share));
  }
  cameras_ =
      cameras_in_a_row(views, {box.low - room, box.high + room}, {width, kPageWidth / 3, kSliceMargin});
}

plot::Canvas SliceRow::draw(const Backdrop& backdrop, const Backdrop* outline) const {
  std::vector<plot::Canvas> slices;
  for (std::size_t index = 0; index < cameras_.size(); ++index) {
    const Camera& camera = cameras_[index];
    plot::Canvas& slice = slices.emplace_back(draw_slice(backdrop, camera, positions_[index]));
    if (outline != nullptr)
      draw_outline(slice, draw_slice(*outline, camera, positions_[index]), 1.4, kOutlineColour);
    slice = within_margin(slice);
    mark_sides(slice, camera.view, kSliceText);
    plot::draw_text(slice,
                    fmt::format("{} = {}", "xyz"[depth_axis(camera.view)], std::lround(positions_[index])),
                    {kSliceText / 2, camera.height - 0.85 * kSliceText}, {0.9 * kSliceText, {150, 156, 166}});
  }
  return side_by_side(slices);
}

}  // namespace tracta::mri
