#include "picture/report/level_plot.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/plot/axes.hpp"
#include "base/plot/png.hpp"

namespace tracta::picture {
namespace {

constexpr int kLevelPlotWidth = 1500;
constexpr int kLevelPlotHeight = 640;
constexpr double kLevelPlotText = 28;
constexpr std::size_t kMostLevelPlots = 8;

void draw_levels(plot::Canvas& canvas, double top, const NamedHistogram& named) {
  const auto& counts = named.histogram.counts;
  const std::vector<plot::LegendEntry> channels =
      counts.size() == 1 ? std::vector<plot::LegendEntry>{{"Grey", plot::kInk}}
                         : std::vector<plot::LegendEntry>{{"Red", {204, 51, 17}},
                                                          {"Green", plot::kSeriesColours[2]},
                                                          {"Blue", plot::kSeriesColours[0]}};
  std::uint64_t highest = 1;
  for (const auto& channel : counts) highest = std::max(highest, std::ranges::max(channel));
  const plot::Axes axes(canvas, {0, top, kLevelPlotWidth, top + kLevelPlotHeight},
                        {"Level in " + named.name, -2, 257, true},
                        {"Pixels", 0, 1.05 * static_cast<double>(highest), true}, kLevelPlotText);
  for (std::size_t channel = 0; channel < counts.size(); ++channel) {
    std::vector<plot::Position> steps{axes.at(-0.5, 0)};
    for (std::size_t level = 0; level < counts[channel].size(); ++level) {
      for (const double edge : {-0.5, 0.5})
        steps.push_back(
            axes.at(static_cast<double>(level) + edge, static_cast<double>(counts[channel][level])));
    }
    steps.push_back(axes.at(255.5, 0));
    canvas.fill_polygon(steps, channels[channel].colour, 0.2);
    canvas.stroke(steps, 2, channels[channel].colour);
  }
  axes.draw_legend(channels);
}

NamedHistogram summed_levels(std::span<const NamedHistogram> histograms) {
  NamedHistogram sum{fmt::format("all {} images", histograms.size()), histograms.front().histogram};
  for (const NamedHistogram& each : histograms.subspan(1)) {
    for (std::size_t channel = 0; channel < sum.histogram.counts.size(); ++channel) {
      auto& total = sum.histogram.counts[channel];
      std::ranges::transform(total, each.histogram.counts.at(channel), total.begin(), std::plus());
    }
  }
  return sum;
}

}  // namespace

std::string level_plot_png(std::span<const NamedHistogram> histograms) {
  if (histograms.size() > kMostLevelPlots) return level_plot_png(std::array{summed_levels(histograms)});
  plot::Canvas canvas(kLevelPlotWidth, kLevelPlotHeight * std::max(static_cast<int>(histograms.size()), 1),
                      plot::kWhite);
  for (std::size_t i = 0; i < histograms.size(); ++i)
    draw_levels(canvas, static_cast<double>(i * kLevelPlotHeight), histograms[i]);
  return plot::encode_png(canvas);
}

}  // namespace tracta::picture
