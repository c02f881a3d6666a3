// The frame that every plot shares: axes, ticks, labels and a legend.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "base/plot/canvas.hpp"

namespace tracta::plot {

inline constexpr Colour kInk{40, 44, 52};
inline constexpr Colour kGridGrey{228, 231, 235};
/// Okabe and Ito's colours, which readers with a colour deficiency can tell apart.
inline constexpr std::array<Colour, 6> kSeriesColours{
    {{0, 114, 178}, {213, 94, 0}, {0, 158, 115}, {204, 121, 167}, {230, 159, 0}, {86, 180, 233}}};

struct Axis {
  std::string label;
  /// Finite. Equal ends are moved apart.
  double low = 0;
  double high = 1;
  /// Puts ticks at whole numbers only.
  bool whole = false;
};

struct Ticks {
  std::vector<double> values;
  std::vector<std::string> texts;
  /// Such as "×10⁻³", where the texts leave out a power of ten.
  std::string factor;
};

/// At most `most` + 1 ticks, at multiples of 1, 2 or 5 times a power of ten.
Ticks choose_ticks(const Axis& axis, int most);

struct LegendEntry {
  std::string name;
  Colour colour;
};

class Axes {
 public:
  /// Draws within `area`, which holds the labels too, and a line above them for the legend.
  Axes(Canvas& canvas, const Rectangle& area, Axis x, Axis y, double text_size);

  /// Where the data go.
  const Rectangle& frame() const { return frame_; }
  Position at(double x, double y) const;
  void draw_legend(std::span<const LegendEntry> entries) const;

 private:
  Canvas& canvas_;
  Axis x_;
  Axis y_;
  double text_size_;
  Rectangle frame_;
};

}  // namespace tracta::plot
