#pragma once

#include <string>

#include "base/plot/canvas.hpp"

namespace tracta::plot {

/// The bytes of a PNG file.
std::string encode_png(const Canvas& canvas);

}  // namespace tracta::plot
