#include "mri/report/direction_plot.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/plot/axes.hpp"
#include "base/plot/font.hpp"

namespace tracta::mri {

plot::Canvas draw_direction_plot(std::span<const DirectionMark> marks, int side, double text_size) {
  plot::Canvas canvas(side, side, plot::kWhite);
  const double middle = side / 2.0, radius = middle - 1.7 * text_size, line = text_size / 14;
  for (const double from_pole : {std::numbers::pi / 6, std::numbers::pi / 3}) {
    canvas.stroke_circle({middle, middle}, radius * std::sqrt(1 - std::cos(from_pole)), line,
                         plot::kGridGrey);
  }
  canvas.stroke({middle - radius, middle}, {middle + radius, middle}, line, plot::kGridGrey);
  canvas.stroke({middle, middle - radius}, {middle, middle + radius}, line, plot::kGridGrey);
  canvas.stroke_circle({middle, middle}, radius, line, plot::kInk);
  const plot::TextStyle side_style{text_size, plot::kInk, plot::Align::middle};
  const double reach = radius + text_size;
  plot::draw_text(canvas, "L", {middle - reach, middle}, side_style);
  plot::draw_text(canvas, "R", {middle + reach, middle}, side_style);
  plot::draw_text(canvas, "A", {middle, middle - reach}, side_style);
  plot::draw_text(canvas, "P", {middle, middle + reach}, side_style);

  const double dot_radius = radius * std::min(0.04, 0.35 / std::sqrt(static_cast<double>(marks.size() + 1)));
  for (const auto& [direction, colour, label] : marks) {
    const double scale = (direction[2] < 0 ? -radius : radius) / std::sqrt(1 + std::abs(direction[2]));
    const plot::Position place{middle + scale * direction[0], middle - scale * direction[1]};
    canvas.fill_disc(place, dot_radius, colour);
    // Towards the middle, clear of the letters.
    const bool on_right = place.x > middle;
    plot::draw_text(canvas, label, {place.x + (on_right ? -1.4 : 1.4) * dot_radius, place.y},
                    {0.85 * text_size, colour, on_right ? plot::Align::end : plot::Align::start});
  }
  return canvas;
}

}  // namespace tracta::mri
