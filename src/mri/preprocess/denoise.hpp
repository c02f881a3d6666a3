// Denoising by overlapping patches, in each of which the volumes are nearly of low rank.
#pragma once

#include <span>

#include "mri/preprocess/series.hpp"

namespace tracta::mri {

/// In voxels: a cube of at least 5³ with no fewer voxels than there are volumes, or as flat as a slab is.
Size patch_size(const Size& grid, std::size_t volumes);

/// `noise` is each voxel's standard deviation. A voxel where it is 0 stays as it is, and is in no patch.
void denoise(const Volumes& volumes, std::span<const float> noise, const Host& host);

}  // namespace tracta::mri
