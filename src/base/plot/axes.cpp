#include "base/plot/axes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/plot/font.hpp"

namespace tracta::plot {
namespace {

Axis with_room(Axis axis) {
  // Closer ends than this differ by the rounding of a float alone.
  const double size = std::max(std::abs(axis.low), std::abs(axis.high));
  if (axis.high - axis.low > 1e-6 * size) return axis;
  const double margin = axis.whole || size == 0 ? 1 : 0.1 * size;
  axis.low -= margin;
  axis.high += margin;
  return axis;
}

std::string power_of_ten(int exponent) {
  constexpr std::array kRaisedDigits{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  std::string text = "×10";
  for (const char digit : std::to_string(exponent)) text += digit == '-' ? "⁻" : kRaisedDigits[digit - '0'];
  return text;
}

std::string axis_title(const Axis& axis, const Ticks& ticks) {
  return ticks.factor.empty() ? axis.label : fmt::format("{} ({})", axis.label, ticks.factor);
}

}  // namespace

Ticks choose_ticks(const Axis& axis, int most) {
  const Axis roomy = with_room(axis);
  const double least_step = std::max((roomy.high - roomy.low) / std::max(most, 1), axis.whole ? 1.0 : 0.0);
  int step_exponent = static_cast<int>(std::floor(std::log10(least_step)));
  const double mantissa = least_step / std::pow(10.0, step_exponent) - 1e-9;
  if (mantissa > 5) ++step_exponent;
  const double step = (mantissa <= 1 || mantissa > 5 ? 1
                       : mantissa <= 2               ? 2
                                                     : 5) *
                      std::pow(10.0, step_exponent);

  const double size = std::max(std::abs(roomy.low), std::abs(roomy.high));
  const bool plain = size >= 0.01 && size < 1e6;
  const int exponent = plain ? 0 : 3 * static_cast<int>(std::floor((std::log10(size) + 1) / 3));
  Ticks ticks{.factor = exponent == 0 ? "" : power_of_ten(exponent)};
  const long long last = std::llround(std::floor(roomy.high / step + 1e-6));
  for (long long multiple = std::llround(std::ceil(roomy.low / step - 1e-6)); multiple <= last; ++multiple) {
    const double value = static_cast<double>(multiple) * step;
    ticks.values.push_back(value);
    ticks.texts.push_back(fmt::format("{}{:.{}f}", multiple < 0 ? "−" : "",
                                      std::abs(value) / std::pow(10.0, exponent),
                                      std::max(exponent - step_exponent, 0)));
  }
  return ticks;
}

Axes::Axes(Canvas& canvas, const Rectangle& area, Axis x, Axis y, double text_size)
    : canvas_(canvas), x_(with_room(std::move(x))), y_(with_room(std::move(y))), text_size_(text_size) {
  const double em = text_size, tick_size = 0.9 * em, tick_length = std::round(0.3 * em);
  const double line = std::max(1.0, std::round(em / 16));
  frame_ = {0, std::round(area.top + 1.8 * em), std::round(area.right - 1.4 * em),
            std::round(area.bottom - 3.4 * em)};

  const Ticks y_ticks = choose_ticks(y_, static_cast<int>(frame_.height() / (2 * em)));
  // The least width lines up the frames of stacked plots.
  double widest = text_width("0.00", tick_size);
  for (const std::string& text : y_ticks.texts) widest = std::max(widest, text_width(text, tick_size));
  frame_.left = std::round(area.left + 2.6 * em + widest);
  for (std::size_t tick = 0; tick < y_ticks.values.size(); ++tick) {
    const double level = std::round(at(x_.low, y_ticks.values[tick]).y);
    canvas.fill({frame_.left, level, frame_.right, level + line}, kGridGrey);
    canvas.fill({frame_.left - line - tick_length, level, frame_.left, level + line}, kInk);
    draw_text(canvas, y_ticks.texts[tick], {frame_.left - 0.65 * em, level}, {tick_size, kInk, Align::end});
  }

  const Ticks x_ticks = choose_ticks(x_, static_cast<int>(frame_.width() / (4 * em)));
  for (std::size_t tick = 0; tick < x_ticks.values.size(); ++tick) {
    const double place = std::round(at(x_ticks.values[tick], y_.low).x);
    canvas.fill({place - line, frame_.bottom, place, frame_.bottom + line + tick_length}, kInk);
    draw_text(canvas, x_ticks.texts[tick], {place, frame_.bottom + 1.1 * em},
              {tick_size, kInk, Align::middle});
  }

  canvas.fill({frame_.left - line, frame_.top, frame_.left, frame_.bottom + line}, kInk);
  canvas.fill({frame_.left, frame_.bottom, frame_.right, frame_.bottom + line}, kInk);
  draw_text(canvas, axis_title(x_, x_ticks), {(frame_.left + frame_.right) / 2, frame_.bottom + 2.5 * em},
            {em, kInk, Align::middle});
  draw_text(canvas, axis_title(y_, y_ticks), {area.left + em, (frame_.top + frame_.bottom) / 2},
            {.size = em, .colour = kInk, .align = Align::middle, .upward = true});
}

Position Axes::at(double x, double y) const {
  return {frame_.left + (x - x_.low) / (x_.high - x_.low) * frame_.width(),
          frame_.bottom - (y - y_.low) / (y_.high - y_.low) * frame_.height()};
}

void Axes::draw_legend(std::span<const LegendEntry> entries) const {
  const double size = 0.9 * text_size_, level = frame_.top - 0.95 * text_size_;
  double right = frame_.right;
  for (std::size_t index = entries.size(); index-- > 0;) {
    const LegendEntry& entry = entries[index];
    draw_text(canvas_, entry.name, {right, level}, {size, kInk, Align::end});
    right -= text_width(entry.name, size) + 0.4 * size;
    canvas_.fill({right - 0.8 * size, level - 0.4 * size, right, level + 0.4 * size}, entry.colour);
    right -= 2 * size;
  }
}

}  // namespace tracta::plot
