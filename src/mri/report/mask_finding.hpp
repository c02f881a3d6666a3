// Whether a mask holds a whole brain.
#pragma once

#include "mri/report/check.hpp"
#include "mri/volume/field_of_view.hpp"
#include "tracta/dti.hpp"

namespace tracta::mri {

/// `view` is the scan's, and `scale` the `brain_scale`. Only a mask that Tracta found is expected to be a
/// brain's size, and to taper towards the neck.
Check mask_finding(const Mask& mask, bool is_automatic, const VoxelBox& view, const FitResult& fit,
                   double scale);

}  // namespace tracta::mri
