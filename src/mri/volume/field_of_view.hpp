// The part of a grid that a scan measured.
#pragma once

#include "mri/volume/filters.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// From `first` up to, and without, `end`.
struct VoxelBox {
  std::size_t length(std::size_t axis) const { return end[axis] - first[axis]; }

  Size first{};
  Size end{};
};

/// All but the outer planes that are zero in every volume, as padding is. All of an image of zeros.
VoxelBox field_of_view(const Image& image);

/// Round the voxels of a mask, or the whole grid if it has none.
VoxelBox bounding_box(const Mask& mask);

}  // namespace tracta::mri
