// A tissue's response from the samples of its chosen voxels.
#pragma once

#include "mri/dwi/shells.hpp"
#include "mri/fod/tissue_classes.hpp"
#include "tracta/fod.hpp"

namespace tracta::mri {

Response isotropic_response(const Dwi& dwi, std::span<const Shell> shells, const Voxels& voxels);

/// Up to degree 10, about each voxel's unit vector in the float32 image `axes`. It is not negative, and rises
/// from the fibre's axis to its equator (Smith, Dhollander and Connelly, 2016).
Response fibre_response(const Dwi& dwi, std::span<const Shell> shells, const Voxels& voxels,
                        const Image& axes);

}  // namespace tracta::mri
