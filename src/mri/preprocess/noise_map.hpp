// The noise of a diffusion scan, from what smooth functions of the direction leave unexplained in each shell.
#pragma once

#include <span>
#include <vector>

#include "mri/preprocess/series.hpp"

namespace tracta::mri {

/// True where some shell has eight volumes or more, and so more than a tensor's shape can follow.
bool shows_noise(std::span<const Gradient> gradients);

/// At each voxel, the standard deviation of the noise before its magnitude was taken. It is 0 in zero-filled
/// voxels, which are 0 in every volume.
std::vector<float> noise_map(const Volumes& volumes, std::span<const Gradient> gradients, const Host& host);

/// 1 where some volume is not 0.
std::vector<std::uint8_t> measured_voxels(const Volumes& volumes, const Host& host);

}  // namespace tracta::mri
