#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/device/placement.hpp"
#include "tracta/fibres.hpp"
#include "tracta/geometry.hpp"

namespace tracta::mri {

/// A fibre's way through one voxel.
struct Passage {
  /// From where it enters, or starts, to where it leaves or ends, in voxel coordinates.
  Vec3 chord;
  std::size_t voxel;
};

/// Adds those of a fibre, in order. It runs straight between its points, which may lie anywhere.
void add_passages(const Grid& grid, const Affine& world_to_voxel, std::span<const Point> fibre,
                  CpuBackend backend, std::vector<Passage>& passages);

}  // namespace tracta::mri
