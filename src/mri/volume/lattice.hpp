// A coarser or smaller copy of an image, for work whose cost must not grow with the scan.
#pragma once

#include <array>
#include <cstddef>

#include "tracta/image.hpp"

namespace tracta::mri {

/// Along each axis, `size` voxels that lie `stride` apart.
struct Lattice {
  std::array<std::size_t, 3> first{};
  std::array<std::size_t, 3> stride{1, 1, 1};
  std::array<std::size_t, 3> size{};
};

/// Those voxels of every volume, as float32 and where they lie in the world.
Image sampled_on(const Lattice& lattice, const Image& image);

}  // namespace tracta::mri
