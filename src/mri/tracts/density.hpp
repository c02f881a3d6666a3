#pragma once

#include <cstdint>

#include "mri/tracts/batches.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

struct Density {
  /// float32: how many fibres visit each voxel, or the sum of their weights where they have them.
  Image image;
  std::uint64_t fibres = 0;
  std::uint64_t points = 0;
  std::uint64_t points_outside = 0;
};

/// Counts each fibre in every voxel that its points and the straight steps between them pass through.
Density map_density(const FibreSource& source, const Grid& grid, const Execution& execution);

/// Counts only at points, after cutting each step into `upsample` equal parts, as `tckmap -upsample` does.
Density map_density_at_points(const FibreSource& source, const Grid& grid, unsigned upsample,
                              const Execution& execution);

}  // namespace tracta::mri
