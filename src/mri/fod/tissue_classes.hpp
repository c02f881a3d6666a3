// Sorts the brain's voxels into white matter, grey matter and CSF from a diffusion scan alone (Dhollander,
// Raffelt and Connelly, 2016).
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tracta/image.hpp"

namespace tracta::mri {

/// Indices into a scan's grid.
using Voxels = std::vector<std::size_t>;

/// Each leaves out the voxels that are likely to hold another tissue too, and may be empty.
struct TissueClasses {
  Voxels white;
  Voxels grey;
  Voxels csf;
};

/// Without the three voxels next to its edge or the grid's, where the skull and the sinuses intrude. A slab
/// of a few slices keeps them all.
Mask inner_brain(const Mask& brain);

/// `decay` is the logarithm of the unweighted signal over the weighted. It is 0 at the voxels to pass over.
TissueClasses classify_tissues(std::span<const float> decay, std::span<const float> fa);

double median_at(std::span<const float> values, const Voxels& voxels);

}  // namespace tracta::mri
