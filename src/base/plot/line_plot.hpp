#pragma once

#include <span>
#include <string>
#include <vector>

namespace tracta::plot {

struct Series {
  /// For the legend, if it is not empty.
  std::string name;
  /// Ascending.
  std::vector<double> x;
  /// A value that is not finite leaves a gap.
  std::vector<double> mean;
  /// Shaded on each side of the mean. May be empty.
  std::vector<double> spread;
};

struct LinePlot {
  std::string x_label;
  std::string y_label;
  std::vector<Series> series;
};

/// The bytes of a PNG file with the plots one under another, each on its own scale.
std::string line_plot_png(std::span<const LinePlot> plots);

}  // namespace tracta::plot
