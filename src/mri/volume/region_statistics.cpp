#include "mri/volume/region_statistics.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/math/algebra.hpp"
#include "mri/volume/masks.hpp"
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
  std::map<std::int64_t, VoxelList> regions;
  // For each voxel of the labels, the list of its region, or null.
  std::vector<VoxelList*> lists(labels.grid.voxel_count());
  std::unordered_map<std::int64_t, VoxelList*> list_of_label{{0, nullptr}};
  const double tolerance = label_tolerance(labels);
  std::array<double, 2048> values{};
  double last_value = 0;
  VoxelList* list = nullptr;
  for (std::size_t first = 0; first < lists.size(); first += values.size()) {
    const std::size_t count = std::min(values.size(), lists.size() - first);
    read_samples(labels, first, std::span(values).first(count));
    for (std::size_t i = 0; i < count; ++i) {
      // Labels come in runs, so few voxels need a look-up.
      if (const double value = std::isnan(values[i]) ? 0 : values[i]; value != last_value) {
        if (!(std::abs(value) < 0x1p53 && std::abs(value - std::round(value)) < tolerance))
          return std::nullopt;
        const auto [entry, is_new] = list_of_label.try_emplace(std::llround(value));
        if (is_new) entry->second = &regions[entry->first];
        list = entry->second;
        last_value = value;
      }
      lists[first + i] = list;
    }
  }
  const bool is_same_grid = same_grid(labels.grid, within.grid);
  const Affine to_labels = inverse(labels.grid.voxel_to_world) * within.grid.voxel_to_world;
  for (std::uint32_t index = 0; index < within.inside.size(); ++index) {
    if (within.inside[index] == 0) continue;
    const std::optional<std::size_t> source =
        is_same_grid ? index : nearest_voxel(labels.grid, to_labels * voxel_coordinates(within.grid, index));
    if (source && lists[*source] != nullptr) lists[*source]->push_back(index);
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
