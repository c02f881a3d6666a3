#pragma once

#include <cstddef>

#include "tracta/image.hpp"

namespace tracta::mri {

/// The voxels in which some volume is neither zero nor NaN.
Mask nonzero_mask(const Image& image);

/// How near to a label a value must be. One that went through a scale factor or a float file is whole only
/// to within rounding.
double label_tolerance(const Image& image);

/// The voxels of the first volume that hold this value.
Mask label_mask(const Image& image, double label);

/// The voxels of `grid` whose centres lie in `mask`, matched in world space.
Mask resampled(const Mask& mask, const Grid& grid);

std::size_t count_inside(const Mask& mask);

/// The mask as a uint8 image.
Image to_image(Mask mask);

}  // namespace tracta::mri
