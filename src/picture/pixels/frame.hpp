#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tracta::picture {

/// 8192 by 8192. A frame that claims more is damaged.
inline constexpr std::size_t kMaxFramePixels = std::size_t{1} << 26;

/// Full-range 8-bit colour. Frames of one video may differ in size.
struct Frame {
  std::size_t width = 0;
  std::size_t height = 0;
  /// R, G, B and a byte of no meaning for each pixel, top row first, with no gap between rows. It is aligned
  /// to 4 bytes at least.
  std::span<const std::uint8_t> rgbx;
};

}  // namespace tracta::picture
