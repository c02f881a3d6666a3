#include "mri/report/camera.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/math/algebra.hpp"
#include "base/plot/axes.hpp"
#include "base/plot/font.hpp"

namespace tracta::mri {
namespace {

constexpr plot::Colour kMarkGrey{205, 210, 218};

std::string_view side_letter(const Vec3& direction) {
  std::size_t axis = 0;
  while (direction[axis] == 0) ++axis;
  return std::string_view(direction[axis] > 0 ? "RAS" : "LPI").substr(axis, 1);
}

/// No side so short that a flat bundle or a lone point leaves no room to draw in.
Vec3 padded_sides(const Box& box) {
  Vec3 sides = box.high - box.low;
  const double longest = std::ranges::max(sides);
  const double least = std::max(longest > 0 ? longest / 4 : 1.0, 1e-4 * norm(box.high));
  for (double& side : sides) side = std::max({side, least, 1e-20});
  return sides;
}

}  // namespace

Mat3 view_axes(View view) {
  switch (view) {
    case View::coronal:
      return {{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}}};
    case View::sagittal:
      return {{{0, -1, 0}, {0, 0, 1}, {-1, 0, 0}}};
    case View::axial:
      break;
  }
  return kIdentity;
}

std::size_t depth_axis(View view) { return 2 - static_cast<std::size_t>(view); }

Box empty_box() {
  constexpr double kFar = std::numeric_limits<double>::infinity();
  return {{kFar, kFar, kFar}, {-kFar, -kFar, -kFar}};
}

bool is_empty(const Box& box) { return box.low[0] > box.high[0]; }

void include(Box& box, const Vec3& point) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    box.low[axis] = std::min(box.low[axis], point[axis]);
    box.high[axis] = std::max(box.high[axis], point[axis]);
  }
}

std::vector<Camera> cameras_in_a_row(std::span<const View> views, Box box, const RowLayout& layout) {
  if (is_empty(box)) box = {{-50, -50, -50}, {50, 50, 50}};
  const Vec3 sides = padded_sides(box);
  const auto seen = [&](View view, std::size_t row) { return std::abs(dot(view_axes(view)[row], sides)); };
  double all_widths = 0, tallest = 0;
  for (const View view : views) {
    all_widths += seen(view, 0);
    tallest = std::max(tallest, seen(view, 1));
  }
  const int margins = 2 * layout.margin;
  const double scale = std::min((layout.max_width - margins * static_cast<int>(views.size())) / all_widths,
                                (layout.max_height - margins) / tallest);
  const auto pixels = [&](double millimetres) {
    return static_cast<int>(millimetres * scale + 1e-6) + margins;
  };
  std::vector<Camera> cameras;
  cameras.reserve(views.size());
  for (const View view : views) {
    cameras.push_back({view, 0.5 * (box.low + box.high), scale, pixels(seen(view, 0)), pixels(tallest)});
  }
  return cameras;
}

plot::Canvas side_by_side(std::span<const plot::Canvas> pictures) {
  int width = 0;
  for (const plot::Canvas& picture : pictures) width += picture.width();
  plot::Canvas row(width, pictures.front().height(), plot::kBlack);
  int left = 0;
  for (const plot::Canvas& picture : pictures) {
    row.paste(picture, left, 0);
    // Without a rule, one view's letter could be taken for its neighbour's.
    if (left > 0) row.fill({left - 0.5, 0, left + 0.5, 1.0 * row.height()}, {110, 116, 126});
    left += picture.width();
  }
  return row;
}

void mark_sides(plot::Canvas& canvas, View view, double text_size) {
  const Mat3 axes = view_axes(view);
  const plot::TextStyle style{text_size, kMarkGrey, plot::Align::middle};
  const double inset = 0.9 * text_size, width = canvas.width(), height = canvas.height();
  plot::draw_text(canvas, side_letter(-1 * axes[0]), {inset, height / 2}, style);
  plot::draw_text(canvas, side_letter(axes[0]), {width - inset, height / 2}, style);
  plot::draw_text(canvas, side_letter(axes[1]), {width / 2, inset}, style);
  plot::draw_text(canvas, side_letter(-1 * axes[1]), {width / 2, height - inset}, style);
}

void draw_scale_bar(plot::Canvas& canvas, const Camera& camera, double text_size) {
  const double millimetres =
      plot::choose_ticks({.high = camera.width / camera.pixels_per_mm}, 12).values.at(1);
  const double left = std::round(0.8 * text_size), level = std::round(camera.height - 0.6 * text_size);
  canvas.fill({left, level - std::round(text_size / 7), left + millimetres * camera.pixels_per_mm, level},
              kMarkGrey);
  plot::draw_text(canvas, fmt::format("{:g} mm", millimetres), {left, level - 0.7 * text_size},
                  {0.75 * text_size, kMarkGrey});
}

}  // namespace tracta::mri
