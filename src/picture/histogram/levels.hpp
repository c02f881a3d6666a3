// From pixels to the bytes that are counted.
#pragma once

#include <span>

#include "picture/pixels/pixel_bands.hpp"

namespace tracta::picture {

/// Of red, green and blue, out of 65536: those of ITU-R BT.601.
inline constexpr std::array<std::uint32_t, 3> kGreyWeights{19595, 38470, 7471};

constexpr std::uint8_t grey_level(std::uint8_t red, std::uint8_t green, std::uint8_t blue) {
  return static_cast<std::uint8_t>(
      (kGreyWeights[0] * red + kGreyWeights[1] * green + kGreyWeights[2] * blue + 32768) >> 16);
}

/// The most pixels that `extract_levels` takes, so that its work stays in the first-level cache.
inline constexpr std::size_t kLevelTile = 2048;

/// Writes a byte for each pixel to each of `planes`: one for grey or, unless the format is grey, three for
/// red, green and blue.
void extract_levels(const std::uint8_t* pixels, std::size_t count, const PixelFormat& format,
                    std::span<std::uint8_t* const> planes);

}  // namespace tracta::picture
