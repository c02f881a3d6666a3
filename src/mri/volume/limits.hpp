// Sizes past which an image or a fibre is refused. docs/formats.md lists them for users.
#pragma once

#include <cstddef>

namespace tracta::mri {

inline constexpr std::size_t kMaxAxisVoxels = 32'767;
/// So that a voxel's index fits a signed 32-bit lane.
inline constexpr std::size_t kMaxVolumeVoxels = (std::size_t{1} << 31) - 1;
inline constexpr std::size_t kMaxVolumes = 32'767;
inline constexpr std::size_t kMaxImageBytes = std::size_t{1} << 38;
inline constexpr std::size_t kMaxFibrePoints = 10'000'000;
/// Named quantities and groups in one fibre file.
inline constexpr std::size_t kMaxFibreFields = 10'000;
}  // namespace tracta::mri
