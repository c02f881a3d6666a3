#include "base/plot/canvas.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

namespace tracta::plot {
namespace {

/// The pixels of a row or column that overlap `low` to `high`.
struct PixelRange {
  PixelRange(double low, double high, int size)
      : first(static_cast<int>(std::clamp<double>(std::floor(low), 0, size))),
        end(static_cast<int>(std::clamp<double>(std::ceil(high), 0, size))) {}

  int first;
  int end;
};

double overlap(int pixel, double low, double high) {
  return std::max(0.0, std::min<double>(pixel + 1, high) - std::max<double>(pixel, low));
}

/// The share of a pixel that is covered when its centre lies this far inside an edge.
double coverage(double inside) { return std::clamp(inside + 0.5, 0.0, 1.0); }

double pixel_distance(int x, int y, Position from, Position to) {
  const double run = to.x - from.x, rise = to.y - from.y;
  const double dx = x + 0.5 - from.x, dy = y + 0.5 - from.y;
  const double squared_length = run * run + rise * rise;
  const double along = squared_length > 0 ? std::clamp((dx * run + dy * rise) / squared_length, 0.0, 1.0) : 0;
  const double off_x = dx - along * run, off_y = dy - along * rise;
  return std::sqrt(off_x * off_x + off_y * off_y);
}

/// The columns of row `y` that may lie within `reach` of a segment.
PixelRange columns_near(Position from, Position to, double reach, int y, int width) {
  double left = from.x, right = to.x;
  if (from.y != to.y) {
    const auto x_at = [&](double level) {
      return std::lerp(from.x, to.x, std::clamp((level - from.y) / (to.y - from.y), 0.0, 1.0));
    };
    left = x_at(y + 0.5 - reach);
    right = x_at(y + 0.5 + reach);
  }
  return {std::min(left, right) - reach, std::max(left, right) + reach, width};
}

}  // namespace

Canvas::Canvas(int width, int height, Colour background)
    : width_(width), height_(height), pixels_(index(0, height), background) {}

void Canvas::blend(int x, int y, Colour colour, double opacity) {
  if (x < 0 || y < 0 || x >= width_ || y >= height_ || opacity <= 0) return;
  const int weight = static_cast<int>(std::min(opacity, 1.0) * 256);
  const auto mix = [weight](int under, int over) {
    return static_cast<std::uint8_t>((under * (256 - weight) + over * weight + 128) >> 8);
  };
  Colour& pixel = pixels_[index(x, y)];
  pixel = {mix(pixel.red, colour.red), mix(pixel.green, colour.green), mix(pixel.blue, colour.blue)};
}

void Canvas::fill(const Rectangle& area, Colour colour, double opacity) {
  const PixelRange rows(area.top, area.bottom, height_), columns(area.left, area.right, width_);
  for (int y = rows.first; y < rows.end; ++y) {
    const double row_opacity = opacity * overlap(y, area.top, area.bottom);
    for (int x = columns.first; x < columns.end; ++x) {
      blend(x, y, colour, row_opacity * overlap(x, area.left, area.right));
    }
  }
}

void Canvas::fill_polygon(std::span<const Position> corners, Colour colour, double opacity) {
  if (corners.empty()) return;
  // Coverage is exact along each of this many lines through a row of pixels.
  constexpr int kLinesPerRow = 8;
  const auto [highest, lowest] = std::ranges::minmax(corners, {}, &Position::y);
  const PixelRange rows(highest.y, lowest.y, height_);
  std::vector<double> covered(width_), crossings;
  for (int y = rows.first; y < rows.end; ++y) {
    std::ranges::fill(covered, 0);
    for (int line = 0; line < kLinesPerRow; ++line) {
      const double level = y + (line + 0.5) / kLinesPerRow;
      crossings.clear();
      Position from = corners.back();
      for (const Position& to : corners) {
        if ((from.y <= level) != (to.y <= level)) {
          crossings.push_back(std::lerp(from.x, to.x, (level - from.y) / (to.y - from.y)));
        }
        from = to;
      }
      std::ranges::sort(crossings);
      for (std::size_t at = 0; at + 1 < crossings.size(); at += 2) {
        const PixelRange columns(crossings[at], crossings[at + 1], width_);
        for (int x = columns.first; x < columns.end; ++x) {
          covered[x] += overlap(x, crossings[at], crossings[at + 1]);
        }
      }
    }
    for (int x = 0; x < width_; ++x) blend(x, y, colour, opacity * covered[x] / kLinesPerRow);
  }
}

void Canvas::fill_disc(Position centre, double radius, Colour colour) {
  const PixelRange rows(centre.y - radius - 1, centre.y + radius + 1, height_);
  const PixelRange columns(centre.x - radius - 1, centre.x + radius + 1, width_);
  for (int y = rows.first; y < rows.end; ++y) {
    for (int x = columns.first; x < columns.end; ++x) {
      blend(x, y, colour, coverage(radius - pixel_distance(x, y, centre, centre)));
    }
  }
}

void Canvas::stroke(std::span<const Position> points, double line_width, Colour colour) {
  // A pixel near a join lies under several segments, and must be blended once, by its best coverage.
  std::vector<std::tuple<int, int, double>> touched;
  const double reach = line_width / 2 + 0.5;
  for (std::size_t at = points.size() > 1 ? 1 : 0; at < points.size(); ++at) {
    const Position from = points[at == 0 ? 0 : at - 1], to = points[at];
    const PixelRange rows(std::min(from.y, to.y) - reach, std::max(from.y, to.y) + reach, height_);
    for (int y = rows.first; y < rows.end; ++y) {
      const PixelRange columns = columns_near(from, to, reach, y, width_);
      for (int x = columns.first; x < columns.end; ++x) {
        const double share = coverage(line_width / 2 - pixel_distance(x, y, from, to));
        if (share > 0) touched.emplace_back(y, x, share);
      }
    }
  }
  std::ranges::sort(touched, std::greater());
  std::pair<int, int> previous{-1, -1};
  for (const auto& [y, x, share] : touched) {
    if (std::pair(y, x) != previous) blend(x, y, colour, share);
    previous = {y, x};
  }
}

void Canvas::stroke(Position from, Position to, double line_width, Colour colour) {
  stroke(std::array{from, to}, line_width, colour);
}

void Canvas::stroke_circle(Position centre, double radius, double line_width, Colour colour) {
  const double reach = radius + line_width;
  const PixelRange rows(centre.y - reach, centre.y + reach, height_);
  const PixelRange columns(centre.x - reach, centre.x + reach, width_);
  for (int y = rows.first; y < rows.end; ++y) {
    for (int x = columns.first; x < columns.end; ++x) {
      blend(x, y, colour, coverage(line_width / 2 - std::abs(pixel_distance(x, y, centre, centre) - radius)));
    }
  }
}

void Canvas::paste(const Canvas& picture, int left, int top) {
  const PixelRange rows(top, top + picture.height(), height_), columns(left, left + picture.width(), width_);
  if (columns.first == columns.end) return;
  for (int y = rows.first; y < rows.end; ++y) {
    std::ranges::copy(picture.row(y - top).subspan(columns.first - left, columns.end - columns.first),
                      row(y).begin() + columns.first);
  }
}

}  // namespace tracta::plot
