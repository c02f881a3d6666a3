#include "base/plot/dot_plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/plot/axes.hpp"
#include "base/plot/html.hpp"

namespace tracta::plot {
namespace {

/// In the picture's own units, which the page shows at about a pixel each.
constexpr Rectangle kDotFrame{54, 6, 374, 136};
constexpr std::size_t kMostNamesOnAxis = 26;
constexpr std::size_t kMostNamedDots = 200;

std::string hex_colour(Colour colour) {
  return fmt::format("#{:02x}{:02x}{:02x}", colour.red, colour.green, colour.blue);
}

/// Its end, where numbered names differ.
std::string axis_name(std::string_view name) {
  constexpr std::size_t kMostBytes = 12;
  if (name.size() <= kMostBytes) return escaped(name);
  name.remove_prefix(name.size() - kMostBytes + 2);
  while (!name.empty() && (name.front() & 0xC0) == 0x80) name.remove_prefix(1);
  return "…" + escaped(name);
}

Axis axis_around(const DotPlot& plot) {
  const double reach = plot.centre == 0 ? 1 : 0.1 * std::abs(plot.centre);
  Axis axis{.low = plot.centre - reach, .high = plot.centre + reach};
  for (const double value : plot.values) {
    if (!std::isfinite(value)) continue;
    axis.low = std::min(axis.low, value);
    axis.high = std::max(axis.high, value);
  }
  const double margin = 0.06 * (axis.high - axis.low);
  return {.low = axis.low - margin, .high = axis.high + margin};
}

}  // namespace

std::string dot_plot_svg(const DotPlot& plot, std::string_view title) {
  const Axis axis = axis_around(plot);
  const std::size_t cases = plot.values.size();
  const auto x_of = [&](std::size_t index) {
    return kDotFrame.left +
           kDotFrame.width() * (static_cast<double>(index) + 0.5) / static_cast<double>(cases);
  };
  const auto y_of = [&](double value) {
    return kDotFrame.bottom - kDotFrame.height() * (value - axis.low) / (axis.high - axis.low);
  };
  const auto line = [&](double value, Colour colour) {
    return fmt::format(R"(<path d="M{} {:.1f}H{}" stroke="{}"/>)", kDotFrame.left, y_of(value),
                       kDotFrame.right, hex_colour(colour));
  };
  const auto dot = [&](std::size_t index, double radius) {
    return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}: {:.4g}</title></circle>)",
                       x_of(index), y_of(plot.values[index]), radius, escaped(plot.names[index]),
                       plot.values[index]);
  };

  std::string parts;
  const Ticks ticks = choose_ticks(axis, 6);
  for (std::size_t tick = 0; tick < ticks.values.size(); ++tick) {
    parts += line(ticks.values[tick], kGridGrey);
    parts += fmt::format(R"(<text x="{}" y="{:.1f}">{}</text>)", kDotFrame.left - 5,
                         y_of(ticks.values[tick]) + 4, ticks.texts[tick]);
  }
  parts += fmt::format(R"x(<text transform="translate(12 {})rotate(-90)" text-anchor="middle">{} {}</text>)x",
                       (kDotFrame.top + kDotFrame.bottom) / 2, escaped(plot.label), ticks.factor);
  parts += line(plot.centre, kInk);

  double bottom = kDotFrame.bottom + 4;
  if (cases <= kMostNamesOnAxis) {
    std::size_t longest = 0;
    for (std::size_t index = 0; index < cases; ++index) {
      parts += fmt::format(R"x(<text transform="translate({:.1f} {})rotate(-60)" font-size="10">{}</text>)x",
                           x_of(index) + 3, bottom + 4, axis_name(plot.names[index]));
      longest = std::clamp<std::size_t>(plot.names[index].size(), longest, 12);
    }
    bottom += 8 + 6 * static_cast<double>(longest);
  }

  // Dots of no length in one path take a tenth of the bytes of circles.
  const bool is_crowded = cases > kMostNamedDots;
  std::string plain;
  for (std::size_t index = 0; index < cases; ++index) {
    if (!std::isfinite(plot.values[index]) || std::ranges::binary_search(plot.marked, index)) continue;
    plain += is_crowded ? fmt::format("M{:.0f} {:.1f}h0", x_of(index), y_of(plot.values[index]))
                        : dot(index, cases <= kMostNamesOnAxis ? 3.5 : 2.5);
  }
  parts += fmt::format(
      fmt::runtime(is_crowded ? R"(<path stroke="{}" stroke-width="2.5" stroke-linecap="round" d="{}"/>)"
                              : R"(<g fill="{}">{}</g>)"),
      hex_colour(kSeriesColours[0]), plain);
  parts += fmt::format(R"(<g class="marked" fill="{}" stroke="{}">)", hex_colour(kSeriesColours[1]),
                       hex_colour(kInk));
  for (const std::size_t index : plot.marked) parts += dot(index, 4.5);
  return fmt::format(
      R"(<svg role="img" aria-label="{}" viewBox="0 0 {} {}" font-size="11.5" text-anchor="end" fill="{}">{}</g></svg>)",
      escaped(title), kDotFrame.right + 6, bottom, hex_colour(kInk), parts);
}

}  // namespace tracta::plot
