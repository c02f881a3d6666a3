// Sizes past which an input is refused. docs/formats.md lists them for users.
#pragma once

#include <cstddef>

namespace tracta {

inline constexpr std::size_t kMaxAxisVoxels = 32'767;
/// So that a voxel's index fits a signed 32-bit lane.
inline constexpr std::size_t kMaxVolumeVoxels = (std::size_t{1} << 31) - 1;
inline constexpr std::size_t kMaxVolumes = 32'767;
inline constexpr std::size_t kMaxImageBytes = std::size_t{1} << 38;
inline constexpr std::size_t kMaxHeaderBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMaxTextFileBytes = std::size_t{1} << 30;
inline constexpr std::size_t kMaxFibrePoints = 10'000'000;
/// Named quantities and groups in one fibre file.
inline constexpr std::size_t kMaxFibreFields = 10'000;
/// 8192 by 8192. A frame that claims more is damaged.
inline constexpr std::size_t kMaxFramePixels = std::size_t{1} << 26;

}  // namespace tracta
