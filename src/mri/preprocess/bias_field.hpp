// The smooth field by which the coils brighten and dim a head, by N4 (Tustison and others, IEEE Trans Med
// Imaging 29, 2010) with the settings of MRtrix3's `dwibiascorrect ants`.
#pragma once

#include <span>
#include <vector>

#include "base/device/host.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// The factor at each voxel of an image on the brain's grid. Dividing by it keeps the image's sum over the
/// brain. Away from the brain it stays within the range that it has there. Empty for a brain that is too
/// small or thin.
std::vector<float> bias_field(std::span<const float> image, const Mask& brain, const Host& host);

}  // namespace tracta::mri
