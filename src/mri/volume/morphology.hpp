// Operations on masks. Neighbours share a face, and past the grid's edge a mask goes on as it is there.
#pragma once

#include "tracta/image.hpp"

namespace tracta::mri {

/// Each voxel as most of the 3×3×3 block round it is.
Mask majority(Mask mask);
Mask eroded(const Mask& mask);
Mask dilated(const Mask& mask);
Mask largest_component(Mask mask);
/// Adds what cannot be reached from the grid's edge.
Mask with_holes_filled(Mask mask);

}  // namespace tracta::mri
