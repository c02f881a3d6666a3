// Exact histograms of 256 levels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tracta/execution.hpp"

namespace [[gnu::visibility("default")]] tracta {

/// The samples of one pixel, in their order in memory. Alpha is ignored.
enum class PixelLayout { grey, grey_alpha, rgb, rgba, bgr, bgra };

/// A flat picture in memory that the caller owns. It needs no alignment.
struct Pixels {
  const void* first_row = nullptr;
  std::size_t width = 0;
  std::size_t height = 0;
  /// In bytes, from the start of one row to the start of the next. It may be negative.
  std::ptrdiff_t row_stride = 0;
  PixelLayout layout = PixelLayout::grey;
  /// 8 or 16. A sample of 16 bits is in the machine's byte order, and counts by its high byte.
  unsigned sample_bits = 8;
};

/// Grey is (19595 R + 38470 G + 7471 B + 32768) >> 16. A grey pixel has three equal colours.
enum class Channels { grey, rgb };

struct Histogram {
  /// The pixels at each level: one array for grey, or three for red, green and blue.
  std::vector<std::array<std::uint64_t, 256>> counts;
  /// What counted them, as `Execution::device` spells it. Every device gives the same counts.
  std::string device;
};

Histogram histogram(const Pixels& pixels, Channels channels = Channels::grey,
                    const Execution& execution = {});

}  // namespace tracta
