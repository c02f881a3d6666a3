// JPEG through libjpeg-turbo with its default settings, since decoders disagree on a JPEG's pixels.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "picture/pixels/frame.hpp"

namespace tracta::picture {

inline bool starts_as_jpeg(std::string_view bytes) { return bytes.starts_with("\xFF\xD8"); }

/// Decodes into `rgbx`, and uses `scratch` for the input. Throws Error for a damaged frame.
Frame decode_jpeg_frame(std::string_view bytes, std::string& scratch, std::vector<std::uint8_t>& rgbx);

/// Empty for a frame with a side that is too long for the format.
std::optional<std::string> encode_jpeg(const Frame& frame);

}  // namespace tracta::picture
