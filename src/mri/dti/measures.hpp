// The maps that follow from a tensor. docs/dti.md gives their formulas.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>

#include "base/math/symmetric3.hpp"
#include "tracta/dti.hpp"

namespace tracta::mri {

/// In the order of Map.
inline constexpr std::array<std::string_view, 21> kMapNames{
    "fa", "md", "ad", "rd", "ra", "vr", "v1", "rgb", "s0",   "tensor",  "trace",
    "l1", "l2", "l3", "v2", "v3", "cl", "cp", "cs",  "mode", "residual"};

std::size_t map_volumes(Map map);

/// Below this ratio of the eigenvalues' spread to their mean, the mode would be rounding noise, and is 0.
inline constexpr double kMinSpreadForMode = 1e-4;

/// Images of zeros for the maps that are wanted, and where to write into them.
class MapPlanes {
 public:
  MapPlanes(const Grid& grid, std::span<const Map> maps);

  /// One volume of a map, or null for a map that is not wanted.
  float* plane(Map map, std::size_t volume = 0) const {
    float* const first = first_[static_cast<std::size_t>(map)];
    return first == nullptr ? nullptr : first + volume * voxels_;
  }
  const std::map<Map, Image>& images() const { return images_; }

 private:
  std::size_t voxels_;
  std::array<float*, kMapNames.size()> first_{};
  std::map<Map, Image> images_;
};

/// Writes every map but `s0` and `residual` at one voxel.
void measure_reference(const Tensor& tensor, std::size_t voxel, const MapPlanes& planes);

/// The same for `count` voxels from `first_voxel`, whose six components lie `stride` floats apart and are
/// finite. A zero tensor gives zeros. It reads up to 15 floats past the end of each component.
void measure_simd(const float* components, std::size_t stride, std::size_t first_voxel, std::size_t count,
                  const MapPlanes& planes);

/// Maps of a tensor image, on the CPU. A tensor that is not finite counts as zero.
std::map<Map, Image> tensor_maps(const Image& tensors, std::span<const Map> maps, const Execution& execution);

}  // namespace tracta::mri
