// A map's values within regions, on the map's own grid.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/math/moments.hpp"
#include "tracta/image.hpp"
#include "tracta/region.hpp"

namespace tracta::mri {

/// Indices of voxels, ascending.
using VoxelList = std::vector<std::uint32_t>;

/// The voxels of `within` that the region holds.
VoxelList region_voxels(const Region& region, const Mask& within);

/// For each label but 0 that the image holds, the voxels of `within` whose centres have it. Gives
/// nothing where the image holds a number that is not whole. NaN is no label.
std::optional<std::map<std::int64_t, VoxelList>> label_voxels(const Image& labels, const Mask& within);

struct RegionSummary {
  Moments moments;
  /// Halfway between the middle two of an even count. NaN without values.
  double median = 0;
};

/// Of the values that are finite.
RegionSummary summarise_region(std::span<const float> map, const VoxelList& voxels);

}  // namespace tracta::mri
