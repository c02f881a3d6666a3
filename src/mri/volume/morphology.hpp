// Operations on masks. Neighbours share a face, and past the grid's edge a mask goes on as it is there.
#pragma once

#include <array>

#include "tracta/image.hpp"

namespace tracta::mri {

/// Each voxel as most of the 3×3×3 block round it is.
Mask majority(Mask mask);
/// By one voxel, along the chosen axes.
Mask eroded(const Mask& mask, std::array<bool, 3> axes = {true, true, true});
Mask dilated(const Mask& mask, std::array<bool, 3> axes = {true, true, true});
/// By about that many millimetres along each axis, outwards or, where it is negative, inwards.
Mask grown(Mask mask, double millimetres);
/// The connected parts that are at least this share of the largest.
Mask main_components(Mask mask, double share);
/// Adds what cannot be reached from the grid's edge, and the hollows that lie wholly in `solid`.
Mask with_holes_filled(Mask mask, const Mask& solid);

}  // namespace tracta::mri
