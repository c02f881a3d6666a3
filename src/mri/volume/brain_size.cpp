#include "mri/volume/brain_size.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/text.hpp"
#include "base/math/algebra.hpp"

namespace tracta::mri {
namespace {

/// From front to back.
constexpr double kAdultBrainMm = 170;
constexpr double kNewbornBrainMm = 100;
/// No scan has fewer voxels along a whole brain, so a smaller mask or image is a part of one.
constexpr double kLeastVoxelsAlongBrain = 50;

/// In voxels along each axis.
std::array<std::size_t, 3> bounding_size(const Mask& mask) {
  const auto [width, height, depth] = mask.grid.size;
  std::array<std::size_t, 3> low = mask.grid.size;
  std::array<std::size_t, 3> end{};
  for (std::size_t row = 0; row < height * depth; ++row) {
    const std::string_view voxels(reinterpret_cast<const char*>(mask.inside.data()) + row * width, width);
    const std::size_t first = voxels.find_first_not_of('\0');
    if (first == std::string_view::npos) continue;
    low = {std::min(low[0], first), std::min(low[1], row % height), std::min(low[2], row / height)};
    end = {std::max(end[0], voxels.find_last_not_of('\0') + 1), std::max(end[1], row % height + 1),
           row / height + 1};
  }
  return end[0] == 0 ? end : std::array{end[0] - low[0], end[1] - low[1], end[2] - low[2]};
}

}  // namespace

double brain_scale(const Grid& grid, const Mask* mask) {
  // To three figures, since a side of 2 mm may be stored as 1.9999999.
  double length = to_figures(kLeastVoxelsAlongBrain * std::ranges::min(voxel_size(grid)), 3);
  if (length >= kNewbornBrainMm) return 1;
  const std::array<std::size_t, 3> size = mask != nullptr ? bounding_size(*mask) : grid.size;
  const Vec3 sides = voxel_size(mask != nullptr ? mask->grid : grid);
  for (std::size_t axis = 0; axis < 3; ++axis)
    length = std::max(length, static_cast<double>(size[axis]) * sides[axis]);
  return length >= kNewbornBrainMm ? 1 : to_figures(length / kAdultBrainMm, 2);
}

double to_figures(double value, int figures) { return *parse_number(fmt::format("{:.{}g}", value, figures)); }

}  // namespace tracta::mri
