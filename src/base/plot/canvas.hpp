// A picture in memory, and anti-aliased shapes to put on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tracta::plot {

/// sRGB.
struct Colour {
  std::uint8_t red = 0, green = 0, blue = 0;

  bool operator==(const Colour&) const = default;
};

inline constexpr Colour kBlack{0, 0, 0};
inline constexpr Colour kWhite{255, 255, 255};

/// Pixels from the top left corner, so the first pixel's centre is (0.5, 0.5).
struct Position {
  double x = 0, y = 0;
};

struct Rectangle {
  double left = 0, top = 0, right = 0, bottom = 0;

  double width() const { return right - left; }
  double height() const { return bottom - top; }
};

/// Whatever falls outside is cut off. Coordinates must be finite.
class Canvas {
 public:
  Canvas(int width, int height, Colour background);

  int width() const { return width_; }
  int height() const { return height_; }
  std::span<Colour> row(int y) { return std::span(pixels_).subspan(index(0, y), width_); }
  std::span<const Colour> row(int y) const { return std::span(pixels_).subspan(index(0, y), width_); }

  void blend(int x, int y, Colour colour, double opacity);
  void fill(const Rectangle& area, Colour colour, double opacity = 1);
  /// The outline must not cross itself.
  void fill_polygon(std::span<const Position> corners, Colour colour, double opacity = 1);
  void fill_disc(Position centre, double radius, Colour colour);
  /// A line through the points, with round ends and joins.
  void stroke(std::span<const Position> points, double line_width, Colour colour);
  void stroke(Position from, Position to, double line_width, Colour colour);
  void stroke_circle(Position centre, double radius, double line_width, Colour colour);
  void paste(const Canvas& picture, int left, int top);

 private:
  std::size_t index(int x, int y) const { return static_cast<std::size_t>(y) * width_ + x; }

  int width_;
  int height_;
  std::vector<Colour> pixels_;
};

}  // namespace tracta::plot
