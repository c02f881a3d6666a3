#include "base/plot/line_plot.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/plot/axes.hpp"
#include "base/plot/png.hpp"

namespace tracta::plot {
namespace {

constexpr int kLinePlotWidth = 1500;
constexpr int kLinePlotHeight = 720;
constexpr double kLinePlotText = 28;

struct Extent {
  void include(double value) {
    if (!std::isfinite(value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  /// `margin` is a share of the extent.
  Axis axis(const std::string& label, double margin) const {
    if (low > high) return {label};
    return {label, low - margin * (high - low), high + margin * (high - low)};
  }

  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
};

double spread_at(const Series& series, std::size_t index) {
  return index < series.spread.size() && std::isfinite(series.spread[index]) ? series.spread[index] : 0;
}

void draw_series(Canvas& canvas, const Axes& axes, const Series& series, Colour colour) {
  std::vector<Position> line, upper, lower;
  const auto finish_run = [&] {
    upper.insert(upper.end(), lower.rbegin(), lower.rend());
    canvas.fill_polygon(upper, colour, 0.2);
    canvas.stroke(line, line.size() == 1 ? 10 : 4, colour);
    line.clear();
    upper.clear();
    lower.clear();
  };
  for (std::size_t index = 0; index < series.mean.size(); ++index) {
    const double x = series.x.at(index), mean = series.mean[index];
    if (!std::isfinite(x) || !std::isfinite(mean)) {
      finish_run();
      continue;
    }
    line.push_back(axes.at(x, mean));
    upper.push_back(axes.at(x, mean + spread_at(series, index)));
    lower.push_back(axes.at(x, mean - spread_at(series, index)));
  }
  finish_run();
}

void draw_line_plot(Canvas& canvas, const Rectangle& area, const LinePlot& plot) {
  Extent across, up;
  bool whole_x = true;
  for (const Series& series : plot.series) {
    for (std::size_t index = 0; index < series.mean.size(); ++index) {
      across.include(series.x.at(index));
      whole_x = whole_x && series.x[index] == std::floor(series.x[index]);
      up.include(series.mean[index] - spread_at(series, index));
      up.include(series.mean[index] + spread_at(series, index));
    }
  }
  Axis x_axis = across.axis(plot.x_label, 0);
  x_axis.whole = whole_x;
  const Axes axes(canvas, area, x_axis, up.axis(plot.y_label, 0.06), kLinePlotText);
  std::vector<LegendEntry> legend;
  for (std::size_t index = 0; index < plot.series.size(); ++index) {
    const Colour colour = kSeriesColours[index % kSeriesColours.size()];
    draw_series(canvas, axes, plot.series[index], colour);
    if (!plot.series[index].name.empty()) legend.push_back({plot.series[index].name, colour});
  }
  axes.draw_legend(legend);
}

}  // namespace

std::string line_plot_png(std::span<const LinePlot> plots) {
  Canvas canvas(kLinePlotWidth, kLinePlotHeight * std::max(static_cast<int>(plots.size()), 1), kWhite);
  double top = 0;
  for (const LinePlot& plot : plots) {
    draw_line_plot(canvas, {0, top, kLinePlotWidth, top + kLinePlotHeight}, plot);
    top += kLinePlotHeight;
  }
  return encode_png(canvas);
}

}  // namespace tracta::plot
