// What the readers of the picture formats share.
#pragma once

#include <span>

#include "picture/io/picture_file.hpp"

namespace tracta::picture {

std::unique_ptr<PictureReader> open_bmp(PictureBytes file);
std::unique_ptr<PictureReader> open_jpeg(PictureBytes file);
std::unique_ptr<PictureReader> open_netpbm(PictureBytes file);
std::unique_ptr<PictureReader> open_png(PictureBytes file);
std::unique_ptr<PictureReader> open_tiff(PictureBytes file);

/// `value` out of `most` as the nearest value out of `new_most`.
constexpr std::uint64_t rescaled_sample(std::uint64_t value, std::uint64_t most, std::uint64_t new_most) {
  return (value * new_most + most / 2) / most;
}

/// The greys that samples of 1 to 8 bits stand for.
std::vector<PaletteColour> grey_palette(unsigned bits);

/// Gives a byte each to samples of 1, 2 or 4 bits, of which the first lies in a byte's highest bits.
void unpack_samples(const std::uint8_t* packed, unsigned bits, std::span<std::uint8_t> samples);

/// Such as "16-bit RGB".
std::string samples_text(unsigned bits, std::string_view kind);

inline const std::uint8_t* unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

}  // namespace tracta::picture
