// The SIMD backends of what mri/tracts/measures.hpp declares.
#pragma once

#include "mri/tracts/measures.hpp"

namespace tracta::mri::simd {

double fibre_length(std::span<const Point> fibre);
Moments finite_moments(std::span<const float> values);
/// `image` is unscaled float32, with at least two voxels along its first axis.
void sample_map(const Image& image, const Affine& world_to_voxel, std::span<const Point> points,
                float* values);

}  // namespace tracta::mri::simd
