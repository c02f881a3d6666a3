// The three backends of the histogram.
#pragma once

#include <memory>
#include <vector>

#include "base/device/placement.hpp"
#include "base/math/bin_counter.hpp"
#include "picture/pixels/pixel_bands.hpp"

namespace tracta::picture {

/// For one thread. It counts one plane of grey or, of pixels that are not grey, three planes of colour.
class LevelCounter {
 public:
  virtual ~LevelCounter() = default;
  virtual void add(const PixelView& pixels) = 0;
  /// For each plane. Call it once, at the end.
  virtual std::vector<BinCounts> finish() = 0;
};

std::unique_ptr<LevelCounter> host_level_counter(CpuBackend backend, std::size_t planes);

/// The kernel's counts have 32 bits.
inline constexpr std::size_t kMostLevelsInLaunch = std::size_t{1} << 30;

/// Sends `chunk_pixels` at a time, as one byte a pixel and plane.
std::unique_ptr<LevelCounter> device_level_counter(Device& device, std::size_t planes,
                                                   std::size_t chunk_pixels);

}  // namespace tracta::picture
