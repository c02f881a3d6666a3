// A flat picture as a stream of bands, so that none need fit in memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tracta::picture {

/// Where a pixel keeps its colour. Of a 16-bit sample only the high byte is named.
struct PixelFormat {
  /// One sample of grey, or one index into a palette, and perhaps others that are ignored.
  static constexpr PixelFormat grey(std::size_t bytes = 1, std::uint8_t place = 0) {
    return {bytes, {place, place, place}};
  }
  /// Grey where there are under three samples, and otherwise R, G and B first.
  static constexpr PixelFormat of_samples(std::size_t samples, std::size_t sample_bytes, bool big_endian) {
    const auto place = [&](std::size_t sample) {
      return static_cast<std::uint8_t>(sample * sample_bytes + (big_endian ? 0 : sample_bytes - 1));
    };
    if (samples < 3) return grey(samples * sample_bytes, place(0));
    return {samples * sample_bytes, {place(0), place(1), place(2)}};
  }

  bool is_grey() const { return places[0] == places[1]; }

  std::size_t bytes = 1;
  /// Of red, green and blue among those bytes.
  std::array<std::uint8_t, 3> places{};
};

/// Pixels in memory that it does not own.
struct PixelView {
  const std::uint8_t* row(std::size_t y) const {
    return top_row + static_cast<std::ptrdiff_t>(y) * row_stride;
  }

  const std::uint8_t* top_row = nullptr;
  std::size_t width = 0;
  std::size_t height = 0;
  /// In bytes, from a row to the one below it.
  std::ptrdiff_t row_stride = 0;
  PixelFormat format;
};

/// A rectangle of a picture. Reuse it, since it keeps its memory.
struct Band {
  /// Points `pixels` at `storage`, with room for rows of `row_bytes`.
  std::uint8_t* allocate(std::size_t width, std::size_t height, std::size_t row_bytes, PixelFormat format) {
    storage.resize(row_bytes * height);
    pixels = {storage.data(), width, height, static_cast<std::ptrdiff_t>(row_bytes), format};
    return storage.data();
  }

  PixelView pixels;
  std::size_t left = 0;
  std::size_t top = 0;
  std::vector<std::uint8_t> storage;
  /// The part of a file that was read for it, which the source may give back once the band is used again.
  std::string_view file_bytes;
};

using PaletteColour = std::array<std::uint8_t, 3>;

class BandSource {
 public:
  virtual ~BandSource() = default;

  /// The next band, of about `pixels` pixels where the source has the choice. The bands cover the picture
  /// once, in any order, and each is valid while the source lives. False after the last.
  virtual bool read(Band& band, std::size_t pixels) = 0;

  std::size_t width = 0;
  std::size_t height = 0;
  /// If it has colours, every pixel is the index of one of them.
  std::vector<PaletteColour> palette;
};

}  // namespace tracta::picture
