#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "tracta/geometry.hpp"

namespace [[gnu::visibility("default")]] tracta {

enum class SampleType { uint8, int8, uint16, int16, uint32, int32, uint64, int64, float32, float64 };

/// Whole volumes, one after another, in the machine's byte order and aligned for their type.
/// Copies share the samples. A sample's value is `slope * stored + intercept`.
struct Image {
  Grid grid;
  std::size_t volumes = 1;
  SampleType type = SampleType::float32;
  std::shared_ptr<const void> samples;
  double slope = 1;
  double intercept = 0;
};

/// One byte a voxel: 1 inside, 0 outside. A point belongs to its nearest voxel.
struct Mask {
  Grid grid;
  std::vector<std::uint8_t> inside;
};

}  // namespace tracta
