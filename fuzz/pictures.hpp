#pragma once

#include "fuzz/targets.hpp"

namespace tracta::fuzz {

/// BMP, PGM or PPM, and our use of the JPEG, PNG and TIFF libraries.
void fuzz_picture(std::string_view input, const testing::Scratch& folder);
std::vector<std::string> picture_seeds();

/// MJPEG in AVI. FFmpeg is never reached.
void fuzz_avi(std::string_view input, const testing::Scratch& folder);
std::vector<std::string> avi_seeds();

void fuzz_timestamps(std::string_view input, const testing::Scratch& folder);
std::vector<std::string> timestamp_seeds();

}  // namespace tracta::fuzz
