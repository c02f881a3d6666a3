#pragma once

#include <cstdint>
#include <span>

#include "tracta/fibres.hpp"
#include "tracta/geometry.hpp"

namespace tracta::mri {

inline constexpr std::int32_t kNoVoxel = -1;

/// For each point, exactly what `nearest_voxel` gives, or kNoVoxel. The grid must be within the limits.
void nearest_voxels(const Grid& grid, const Affine& world_to_voxel, std::span<const Point> points,
                    std::int32_t* voxels);

}  // namespace tracta::mri
