#include "mri/volume/region_statistics.hpp"

#include <algorithm>

#include "base/math/algebra.hpp"
#include "mri/volume/regions.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {

VoxelList region_voxels(const Region& region, const Mask& within) {
  const Mask mask = rasterised(region, within.grid);
  VoxelList voxels;
  for (std::uint32_t index = 0; index < mask.inside.size(); ++index) {
    if (mask.inside[index] != 0 && within.inside[index] != 0) voxels.push_back(index);
  }
  return voxels;
}

std::optional<std::map<std::int64_t, VoxelList>> label_voxels(const Image& labels, const Mask& within) {
  std::vector<double> values(labels.grid.voxel_count());
  read_samples(labels, 0, values);
  std::map<std::int64_t, VoxelList> regions;
  for (double& value : values) {
    if (std::isnan(value)) value = 0;
    if (value == 0) continue;
    // Labels that went through a scale factor are whole only to within rounding.
    if (!(std::abs(value) < 0x1p53 && std::abs(value - std::round(value)) < 0.01)) return std::nullopt;
    value = std::round(value);
    if (value != 0) regions.try_emplace(static_cast<std::int64_t>(value));
  }
  const Affine to_labels = inverse(labels.grid.voxel_to_world) * within.grid.voxel_to_world;
  for (std::uint32_t index = 0; index < within.inside.size(); ++index) {
    if (within.inside[index] == 0) continue;
    const auto source = nearest_voxel(labels.grid, to_labels * voxel_coordinates(within.grid, index));
    if (source && values[*source] != 0) regions[static_cast<std::int64_t>(values[*source])].push_back(index);
  }
  return regions;
}

RegionSummary summarise_region(std::span<const float> map, const VoxelList& voxels) {
  RegionSummary summary{.median = std::numeric_limits<double>::quiet_NaN()};
  std::vector<float> values;
  for (const std::uint32_t voxel : voxels) {
    if (!std::isfinite(map[voxel])) continue;
    values.push_back(map[voxel]);
    summary.moments.add(map[voxel]);
  }
  if (values.empty()) return summary;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  const double below = values.size() % 2 == 0 ? *std::max_element(values.begin(), middle) : *middle;
  summary.median = (below + *middle) / 2;
  return summary;
}

}  // namespace tracta::mri
