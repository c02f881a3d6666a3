#include "base/plot/bar_plot.hpp"

#include <algorithm>
#include <cmath>

#include "base/plot/font.hpp"

namespace tracta::plot {

BarPlot histogram_plot(std::span<const float> values, const Axis& x, std::size_t bins, std::string y_label) {
  BarPlot plot{x, std::move(y_label)};
  const double bin_width = (x.high - x.low) / static_cast<double>(bins);
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const double from = x.low + bin_width * static_cast<double>(bin);
    plot.bars.push_back({from, from + bin_width});
  }
  for (const float value : values) {
    if (!(value >= x.low && value <= x.high)) continue;
    const auto bin = static_cast<std::size_t>((value - x.low) / bin_width);
    plot.bars[std::min(bin, bins - 1)].height += 100.0 / static_cast<double>(values.size());
  }
  return plot;
}

Canvas draw_bar_plot(const BarPlot& plot, int width, int height, double text_size) {
  double tallest = 0;
  for (const Bar& bar : plot.bars) tallest = std::max(tallest, bar.height);
  Canvas canvas(width, height, kWhite);
  const Axes axes(canvas, {0, 0, 1.0 * width, 1.0 * height}, plot.x,
                  {plot.y_label, 0, tallest > 0 ? 1.12 * tallest : 1}, text_size);
  for (const Bar& bar : plot.bars) {
    const Position top_left = axes.at(bar.from, bar.height), bottom_right = axes.at(bar.to, 0);
    const double left = std::round(top_left.x), right = std::max(std::round(bottom_right.x), left + 1);
    canvas.fill({left, top_left.y, right, bottom_right.y}, bar.colour);
    draw_text(canvas, bar.label, {(left + right) / 2, top_left.y - 0.6 * text_size},
              {0.85 * text_size, bar.colour, Align::middle});
  }
  axes.draw_legend(plot.legend);
  return canvas;
}

}  // namespace tracta::plot
