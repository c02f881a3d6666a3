// Text on a canvas, in a font that the build puts into the program.
#pragma once

#include <string_view>

#include "base/plot/canvas.hpp"

namespace tracta::plot {

enum class Align { start, middle, end };

struct TextStyle {
  /// The font's em, in pixels.
  double size = 16;
  Colour colour = kBlack;
  Align align = Align::start;
  /// Reads from bottom to top.
  bool upward = false;
};

/// Draws one line of UTF-8, with half the height of its capitals on each side of `anchor`.
void draw_text(Canvas& canvas, std::string_view text, Position anchor, const TextStyle& style);

double text_width(std::string_view text, double size);

}  // namespace tracta::plot
