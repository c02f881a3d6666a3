#pragma once

#include <cstddef>
#include <memory>

#include "tracta/execution.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

inline constexpr std::size_t kTensorCellFloats = 8;
inline constexpr std::size_t kVectorCellFloats = 4;

/// An image with each voxel's values side by side, padded so that one load fetches a corner of a sample.
/// It reaches to the outer faces of its voxels, and beyond the outer centres it keeps their values.
struct Field {
  Grid grid;
  Affine world_to_voxel;
  std::size_t cell_floats = 0;
  std::shared_ptr<const float[]> cells;
};

/// Of a tensor or a vector image. A voxel that has a value that is not finite becomes zero.
Field make_field(const Image& image, const Execution& execution);

}  // namespace tracta::mri
