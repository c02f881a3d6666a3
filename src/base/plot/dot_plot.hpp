// A small plot, as inline SVG, of one value for each of many named cases.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace tracta::plot {

struct DotPlot {
  std::string_view label;
  /// Of each case, in plain text.
  std::span<const std::string> names;
  /// Of each case. One that is not finite leaves a gap, and some must be finite.
  std::span<const double> values;
  /// The cases to draw larger and in another colour, in rising order.
  std::span<const std::size_t> marked;
  /// Where a line runs across. The axis reaches at least a tenth of it to either side.
  double centre = 0;
};

/// `title` is plain text. Among many cases, only the marked ones show their names under the pointer.
std::string dot_plot_svg(const DotPlot& plot, std::string_view title);

}  // namespace tracta::plot
