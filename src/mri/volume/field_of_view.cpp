#include "mri/volume/field_of_view.hpp"

#include <algorithm>

#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

/// Moves each face inwards until it meets a voxel that `is_held`.
template <class Test>
VoxelBox trimmed_box(const Size& size, Test is_held) {
  const Size stride = strides_of(size);
  VoxelBox box{.end = size};
  for (std::size_t axis = 3; axis-- > 0;) {
    const std::size_t inner = axis == 0 ? 1 : 0, outer = axis == 2 ? 1 : 2;
    const auto is_empty = [&](std::size_t plane) {
      for (std::size_t j = box.first[outer]; j < box.end[outer]; ++j) {
        for (std::size_t i = box.first[inner]; i < box.end[inner]; ++i) {
          if (is_held(plane * stride[axis] + j * stride[outer] + i * stride[inner])) return false;
        }
      }
      return true;
    };
    while (box.length(axis) > 0 && is_empty(box.first[axis])) ++box.first[axis];
    if (box.length(axis) == 0) return {.end = size};
    while (is_empty(box.end[axis] - 1)) --box.end[axis];
  }
  return box;
}

}  // namespace

VoxelBox field_of_view(const Image& image) {
  const std::size_t voxels = image.grid.voxel_count();
  return visit_sample_type(image.type, [&]<class Stored>(Stored) {
    const auto* stored = static_cast<const Stored*>(image.samples.get());
    const double zero = scale_rounding(image);
    return trimmed_box(image.grid.size, [&](std::size_t voxel) {
      for (std::size_t volume = 0; volume < image.volumes; ++volume) {
        if (std::abs(image.slope * static_cast<double>(stored[volume * voxels + voxel]) + image.intercept) >
            zero)
          return true;
      }
      return false;
    });
  });
}

VoxelBox bounding_box(const Mask& mask) {
  return trimmed_box(mask.grid.size, [&](std::size_t voxel) { return mask.inside[voxel] != 0; });
}

}  // namespace tracta::mri
