#include "base/plot/svg.hpp"

#include <fmt/core.h>

#include "base/plot/html.hpp"

namespace tracta::plot {
namespace {

/// In the picture's own units, which the page shows at about a pixel each.
constexpr Rectangle kSvgFrame{52, 26, 572, 256};

std::string svg_colour(Colour colour) {
  return fmt::format("#{:02x}{:02x}{:02x}", colour.red, colour.green, colour.blue);
}

std::string svg_text(Position place, std::string_view anchor, std::string_view text,
                     std::string_view more = {}) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}>{}</text>\n", place.x, place.y,
                     anchor, more, escaped(text));
}

}  // namespace

SvgPlot::SvgPlot(Axis x, Axis y) : x_(std::move(x)), y_(std::move(y)) {
  for (Axis* axis : {&x_, &y_}) {
    if (axis->high <= axis->low) axis->high = axis->low + 1;
  }
}

Position SvgPlot::at(Position place) const {
  return {kSvgFrame.left + kSvgFrame.width() * (place.x - x_.low) / (x_.high - x_.low),
          kSvgFrame.bottom - kSvgFrame.height() * (place.y - y_.low) / (y_.high - y_.low)};
}

void SvgPlot::add_line(std::span<const Position> points, Colour colour) {
  marks_ +=
      fmt::format(R"(<polyline fill="none" stroke="{}" stroke-width="2" stroke-linejoin="round" points=")",
                  svg_colour(colour));
  for (const Position& point : points) marks_ += fmt::format("{:.1f},{:.1f} ", at(point).x, at(point).y);
  marks_ += "\"/>\n";
}

void SvgPlot::add_cell(Position centre, Colour colour, std::string_view hint) {
  const Position corner = at({centre.x - 0.5, centre.y + 0.5}),
                 opposite = at({centre.x + 0.5, centre.y - 0.5});
  marks_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.2f}" height="{:.2f}" fill="{}"{})", corner.x,
                        corner.y, opposite.x - corner.x, opposite.y - corner.y, svg_colour(colour),
                        hint.empty() ? "/>\n" : fmt::format("><title>{}</title></rect>\n", escaped(hint)));
}

void SvgPlot::add_legend(std::span<const LegendEntry> entries) {
  double left = kSvgFrame.left;
  for (const auto& [name, colour] : entries) {
    marks_ += fmt::format("<rect x=\"{:.0f}\" y=\"6\" width=\"11\" height=\"11\" fill=\"{}\"/>", left,
                          svg_colour(colour)) +
              svg_text({left + 16, 16}, "start", name);
    left += 34 + 7 * static_cast<double>(name.size());
  }
}

std::string SvgPlot::figure_html(std::string_view title, std::string_view caption) const {
  std::string axes;
  const Ticks across = choose_ticks(x_, 10), up = choose_ticks(y_, 6);
  for (std::size_t tick = 0; tick < across.values.size(); ++tick)
    axes += svg_text({at({across.values[tick], 0}).x, kSvgFrame.bottom + 17}, "middle", across.texts[tick]);
  for (std::size_t tick = 0; tick < up.values.size(); ++tick) {
    const double height = at({0, up.values[tick]}).y;
    axes += fmt::format("<path d=\"M{} {:.1f}H{}\" stroke=\"{}\"/>", kSvgFrame.left, height, kSvgFrame.right,
                        svg_colour(kGridGrey)) +
            svg_text({kSvgFrame.left - 6, height + 4}, "end", up.texts[tick]);
  }
  axes += svg_text({(kSvgFrame.left + kSvgFrame.right) / 2, kSvgFrame.bottom + 37}, "middle",
                   x_.label + " " + across.factor) +
          svg_text({-(kSvgFrame.top + kSvgFrame.bottom) / 2, 14}, "middle", y_.label + " " + up.factor,
                   R"x( transform="rotate(-90)")x");
  return fmt::format(
      "<figure><svg role=\"img\" aria-label=\"{0}\" viewBox=\"0 0 582 300\" font-size=\"13\" "
      "fill=\"{1}\">\n{2}{3}"
      "<path d=\"M{4} {5}V{6}H{7}\" fill=\"none\" stroke=\"{1}\"/></svg>\n<figcaption><b>{0}.</b> "
      "{8}</figcaption></figure>\n",
      escaped(title), svg_colour(kInk), axes, marks_, kSvgFrame.left, kSvgFrame.top, kSvgFrame.bottom,
      kSvgFrame.right, escaped(caption));
}

}  // namespace tracta::plot
