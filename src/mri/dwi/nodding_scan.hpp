// A scan of the head of phantom_head.hpp, with noise and a coil's shading, during which it nods.
#pragma once

#include <cstdint>

#include "tracta/diffusion.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

/// From the head's own coordinates, which are the world's in the first volume, to where it is in this one.
Affine nod_in_volume(std::size_t volume);

/// 54×66×46 voxels of 3 mm in int16, with `phantom_gradients`. Every sample comes from the closed form, so
/// the motion owes nothing to an interpolation.
Dwi make_nodding_scan(std::uint64_t noise_seed, const Execution& execution);

}  // namespace tracta::mri
