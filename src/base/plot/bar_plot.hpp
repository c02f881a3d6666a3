#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/plot/axes.hpp"

namespace tracta::plot {

/// Rises from 0, between two places on the x axis.
struct Bar {
  double from = 0;
  double to = 0;
  double height = 0;
  Colour colour = kSeriesColours[0];
  /// Written above it.
  std::string label;
};

struct BarPlot {
  Axis x;
  std::string y_label;
  std::vector<Bar> bars;
  std::vector<LegendEntry> legend;
};

/// Equal bins along `x`, each as a percentage of all the values, those off the axis included.
BarPlot histogram_plot(std::span<const float> values, const Axis& x, std::size_t bins, std::string y_label);

Canvas draw_bar_plot(const BarPlot& plot, int width, int height, double text_size);

}  // namespace tracta::plot
