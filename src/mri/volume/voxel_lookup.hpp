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

/// In voxels. A step that stays in a voxel for less only grazes its edge, within the rounding of its points.
inline constexpr double kGrazingLength = 1e-4;

/// Stands for the voxels of a step that `voxels_between` leaves to `walk_voxels`.
inline constexpr std::int32_t kNeedsWalk = -2;

/// A step to one of the 26 neighbouring voxels passes through at most two others. For the step after each
/// point but the last, `first` and `second` get those, or kNoVoxel. `first` may instead get kNeedsWalk.
void voxels_between(const Grid& grid, const Affine& world_to_voxel, std::span<const Point> points,
                    std::int32_t* first, std::int32_t* second);

/// Whether x, y or z changes by more than `limit` from one point to the next.
bool moves_further_than(std::span<const Point> points, float limit);

}  // namespace tracta::mri
