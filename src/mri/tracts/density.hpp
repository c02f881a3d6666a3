#pragma once

#include <cstdint>

#include "mri/tracts/batches.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

struct Density {
  /// float32: how many fibres have a point in each voxel.
  Image image;
  std::uint64_t fibres = 0;
  std::uint64_t points = 0;
  std::uint64_t points_outside = 0;
};

/// `upsample` first cuts each step into that many equal parts. Warns where steps pass over voxels.
Density map_density(const FibreSource& source, const Grid& grid, unsigned upsample,
                    const Execution& execution);

}  // namespace tracta::mri
