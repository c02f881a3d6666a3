// Plots as inline SVG, which stay sharp in print and cost next to nothing to make.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/plot/axes.hpp"

namespace tracta::plot {

/// Coordinates are those of the axes, and must be finite.
class SvgPlot {
 public:
  SvgPlot(Axis x, Axis y);

  void add_line(std::span<const Position> points, Colour colour);
  /// One unit wide and high, about that place. `hint` is plain text that shows under the pointer.
  void add_cell(Position centre, Colour colour, std::string_view hint = {});
  void add_legend(std::span<const LegendEntry> entries);

  /// `title` and `caption` are plain text.
  std::string figure_html(std::string_view title, std::string_view caption) const;

 private:
  Position at(Position place) const;

  Axis x_;
  Axis y_;
  std::string marks_;
};

}  // namespace tracta::plot
