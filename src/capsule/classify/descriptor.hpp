// A frame's descriptor on the host.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/math/bin_counter.hpp"
#include "tracta/capsule.hpp"

namespace tracta::capsule {

inline constexpr std::size_t kDescriptorBins = std::tuple_size_v<Descriptor>;

/// R, G and B.
using MeanColour = std::array<std::uint8_t, 3>;

struct ColourCounts {
  BinCounts bins{};
  /// Of R, G and B over all pixels.
  std::array<std::uint64_t, 3> sums{};
};

struct FrameDescription {
  Descriptor descriptor{};
  MeanColour colour{};
};

/// As the MPEG-7 reference software has it, so a red with G = B has the last hue, not the first.
inline std::uint8_t colour_bin(int red, int green, int blue) {
  const int value = std::max({red, green, blue});
  const int span = value - std::min({red, green, blue});
  if (span == 0) return static_cast<std::uint8_t>(64 * (value >> 6));
  const int turn = red == value     ? (green > blue ? 0 : 6 * span) + green - blue
                   : green == value ? 2 * span + blue - red
                                    : 4 * span + red - green;
  const int hue = 255 * turn / (6 * span);
  const int saturation = 255 * span / value;
  return static_cast<std::uint8_t>(64 * (value >> 6) + 16 * (saturation >> 6) + (hue >> 4));
}

inline std::size_t pixel_count(const CapsuleFrame& frame) {
  return frame.pixels.size() / frame.bytes_per_pixel;
}

/// Throws UsageError for a frame that is empty, too large or not whole pixels.
void check_frame(const CapsuleFrame& frame);

ColourCounts count_colours_reference(const CapsuleFrame& frame);
ColourCounts count_colours_simd(const CapsuleFrame& frame, BinCounter& counter);

/// A bin's share of the pixels goes to 11 bits, and then by a power law to 4.
std::uint8_t bin_level(std::uint64_t count, std::uint64_t pixels);

FrameDescription describe_counts(const ColourCounts& counts, std::uint64_t pixels);

}  // namespace tracta::capsule
