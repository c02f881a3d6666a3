// FODs split into lobes (fixels). A lobe is the axes of positive amplitude from which the steepest way up
// leads to the same peak.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/device/host.hpp"
#include "mri/connectome/axis_mesh.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// The amplitude that a lobe's peak must pass.
inline constexpr float kLeastLobePeak = 0.1F;
/// So that a lobe's number and a length share 32 bits.
inline constexpr std::size_t kMaxLobes = (std::size_t{1} << 24) - 1;
/// In a voxel's row: an axis that lies in none of its lobes.
inline constexpr std::uint8_t kBetweenLobes = 255;

struct Lobe {
  float integral = 0;
  /// The axis of the mesh.
  std::uint16_t peak = 0;
};

struct VoxelLobes {
  std::uint32_t first : 24;
  std::uint32_t count : 8;
  std::uint32_t row;
};

struct LobeMap {
  /// The lobe of a voxel that holds this axis, or else the one whose peak is nearest. 0 where it has none.
  std::uint32_t lobe_at(const VoxelLobes& voxel, std::size_t axis) const {
    if (voxel.count < 2) return voxel.first;
    const std::uint8_t within = *place_of(voxel, axis);
    return within != kBetweenLobes ? voxel.first + within : lobe_with_nearest_peak(voxel, axis);
  }
  const std::uint8_t* place_of(const VoxelLobes& voxel, std::size_t axis) const {
    return rows.get() + voxel.row * kMeshAxes + axis;
  }
  std::uint32_t lobe_with_nearest_peak(const VoxelLobes& voxel, std::size_t axis) const;

  Grid grid;
  /// They count from 1, voxel after voxel. The first stands for no lobe.
  std::vector<Lobe> lobes{Lobe{}};
  std::shared_ptr<VoxelLobes[]> voxels;
  /// For each voxel that has an FOD, the lobe of each axis, counted within the voxel.
  std::shared_ptr<std::uint8_t[]> rows;
};

/// An FOD that is not finite has no lobe. `name` is what a message calls the image.
LobeMap split_into_lobes(const Image& fod, std::string_view name, const Host& host);

/// FODs lie side by side in tiles of so many.
inline constexpr std::size_t kLobeTile = 16;

/// The SIMD backend's part. `basis` has a row of harmonics for each axis, and `fods` a tile for each
/// harmonic. The others get a tile for each axis: the amplitude, and the highest axis of its patch.
void sample_and_climb(std::span<const float> basis, const float* fods, float* amplitudes,
                      std::int32_t* uphill);

}  // namespace tracta::mri
