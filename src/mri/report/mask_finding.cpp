#include "mri/report/mask_finding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/math/algebra.hpp"
#include "mri/volume/brain_size.hpp"
#include "mri/volume/masks.hpp"

namespace tracta::mri {
namespace {

/// Of a human brain, on a face of the field of view.
constexpr double kMostCutAreaCm2 = 15;
/// Every scan of a head is cut at the neck, or through the cerebellum. This is of the widest section.
constexpr double kMostNeckPercent = 65;

struct Clipping {
  std::vector<std::string_view> sides;
  /// The largest, but for the neck's.
  double area_cm2 = 0;
  double neck_percent = 0;
};

/// The mask's voxels in each plane across each axis.
std::array<std::vector<double>, 3> sections_of(const Mask& mask) {
  const auto [width, height, depth] = mask.grid.size;
  std::array counts{std::vector<double>(width), std::vector<double>(height), std::vector<double>(depth)};
  for (std::size_t row = 0; row < height * depth; ++row) {
    std::size_t inside = 0;
    for (std::size_t x = 0; x < width; ++x) {
      if (mask.inside[row * width + x] == 0) continue;
      ++counts[0][x];
      ++inside;
    }
    counts[1][row % height] += static_cast<double>(inside);
    counts[2][row / height] += static_cast<double>(inside);
  }
  return counts;
}

Clipping clipping_of(const Mask& mask, bool is_automatic, const VoxelBox& view, double scale) {
  constexpr std::string_view kLetters = "LRPAIS";
  constexpr std::array<std::string_view, 6> kSides{"left", "right", "back", "front", "bottom", "top"};
  const Vec3 voxel = voxel_size(mask.grid);
  const std::string codes = axis_codes(mask.grid);
  const auto sections = sections_of(mask);
  Clipping clipping;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (const bool far_end : {false, true}) {
      const std::size_t plane = far_end ? view.end[axis] - 1 : view.first[axis];
      const std::string_view side = kSides.at(kLetters.find(codes[axis]) ^ (far_end ? 0U : 1U));
      if (side == "bottom") {
        clipping.neck_percent = 100 * sections[axis][plane] / std::max(1.0, std::ranges::max(sections[axis]));
        if (is_automatic && clipping.neck_percent > kMostNeckPercent) clipping.sides.push_back(side);
        continue;
      }
      double area_cm2 = sections[axis][plane] * voxel[(axis + 1) % 3] * voxel[(axis + 2) % 3] / 100;
      // Within the grid, even a whole brain's outermost plane holds the cap of a ball of about 70 mm.
      const bool is_padded = plane != (far_end ? mask.grid.size[axis] - 1 : 0);
      if (is_padded) area_cm2 -= 2 * std::numbers::pi * 70 * scale * voxel[axis] / 100;
      clipping.area_cm2 = std::max(clipping.area_cm2, area_cm2);
      if (area_cm2 > scale * scale * kMostCutAreaCm2) clipping.sides.push_back(side);
    }
  }
  return clipping;
}

/// An adult's brain fills about 27% of the cube of its length, and a child's as much.
Thresholds volume_limits(const Mask& mask) {
  const VoxelBox box = bounding_box(mask);
  double length_cm = 0;
  for (std::size_t axis = 0; axis < 3; ++axis)
    length_cm = std::max(length_cm, static_cast<double>(box.length(axis)) * voxel_size(mask.grid)[axis] / 10);
  return {.care_below = to_figures(0.15 * std::pow(length_cm, 3), 2), .care_above = 2300};
}

}  // namespace

Check mask_finding(const Mask& mask, bool is_automatic, const VoxelBox& view, const FitResult& fit,
                   double scale) {
  const auto voxels = static_cast<double>(count_inside(mask));
  const double millilitres = voxels * std::abs(determinant(mask.grid.voxel_to_world.linear)) / 1000;
  // A brain that ends in a wide, flat face has been cut there, whatever lies beyond.
  const Clipping clipping = clipping_of(mask, is_automatic, is_automatic ? bounding_box(mask) : view, scale);
  const Measure volume{"brain_volume_ml", "mL",
                       is_automatic && scale == 1 ? volume_limits(mask) : Thresholds{}, millilitres};
  const Measure cut{
      "cut_area_cm2", "cm²", {.care_above = scale * scale * kMostCutAreaCm2}, clipping.area_cm2};
  const Measure neck{"lowest_section_percent", "%",
                     is_automatic ? Thresholds{.care_above = kMostNeckPercent} : Thresholds{},
                     clipping.neck_percent};
  const Measure unfit{"unfit_voxels_percent",
                      "%",
                      {.care_above = 2, .unusable_above = 99},
                      voxels > 0 ? 100 * static_cast<double>(fit.voxels_unfit) / voxels : 100};

  const std::string size = fmt::format("{:.{}f} mL", millilitres, millilitres < 10 ? 2 : 0);
  Check check =
      judged("Brain mask", {volume, cut, neck, unfit}, size,
             fit.voxels_unfit == 0
                 ? fmt::format("All {} voxels were fitted. Check the outline below.",
                               fmt::group_digits(fit.voxels_fitted))
                 : fmt::format("{} voxels were fitted and {} could not be. Check the outline below.",
                               fmt::group_digits(fit.voxels_fitted), fmt::group_digits(fit.voxels_unfit)));
  if (!clipping.sides.empty()) {
    check.headline = fmt::format("Cut off at the {}", fmt::join(clipping.sides, ", "));
    check.detail = fmt::format("Its {} run into the edge of the field of view, and fibres end there. {}",
                               size, check.detail);
  } else if (volume.is_faulty()) {
    check.headline = fmt::format("{}, which is too {} for a brain", size,
                                 millilitres > *volume.limits.care_above ? "much" : "little");
  }
  if (unfit.is_faulty()) check.headline = fmt::format("{:.0f}% of it has no tensor", *unfit.figure);
  return check;
}

}  // namespace tracta::mri
