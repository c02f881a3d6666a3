#pragma once

#include <png.h>

#include <stdexcept>
#include <string>

#include "base/plot/canvas.hpp"

namespace tracta::testing {

inline plot::Canvas decode_png(const std::string& bytes) {
  png_image image{.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()) == 0) {
    throw std::runtime_error(image.message);
  }
  image.format = PNG_FORMAT_RGB;
  plot::Canvas canvas(static_cast<int>(image.width), static_cast<int>(image.height), plot::kBlack);
  png_image_finish_read(&image, nullptr, canvas.row(0).data(), 0, nullptr);
  return canvas;
}

/// The area and the centre of what was drawn in white on black.
struct Ink {
  explicit Ink(const plot::Canvas& canvas) {
    for (int y = 0; y < canvas.height(); ++y) {
      for (int x = 0; x < canvas.width(); ++x) {
        const double share = canvas.row(y)[x].red / 255.0;
        area += share;
        centre.x += share * (x + 0.5);
        centre.y += share * (y + 0.5);
      }
    }
    centre = {centre.x / area, centre.y / area};
  }

  double area = 0;
  plot::Position centre;
};

}  // namespace tracta::testing
