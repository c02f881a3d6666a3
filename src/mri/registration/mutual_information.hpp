// Rigid alignment across contrasts, by the mutual information of Parzen windows (Mattes and others, IEEE Trans
// Med Imaging 22, 2003).
#pragma once

#include <span>

#include "mri/registration/pose.hpp"

namespace tracta::mri {

/// From the world coordinates of the points, at which one image has the `fixed` values, to the places in `moving`
/// that tell most about those. Points whose `seen` is 0 do not count. It finds the best place near the identity.
Affine align_by_information(const SamplePoints& points, std::span<const float> fixed, std::span<const float> seen,
                            const Source& moving, const HeadFrame& frame, CpuBackend backend);

}  // namespace tracta::mri
