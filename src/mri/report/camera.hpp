// The three sides from which world space is drawn.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/plot/canvas.hpp"
#include "tracta/region.hpp"

namespace tracta::mri {

/// From above, from behind and from the left. None is a mirror image, so in the first two the
/// subject's left is on the picture's left.
enum class View { axial, coronal, sagittal };

inline constexpr std::array kAllViews{View::axial, View::coronal, View::sagittal};

/// The rows are the world directions of the picture's right, its top, and the viewer.
Mat3 view_axes(View view);

/// The world axis along which the viewer looks.
std::size_t depth_axis(View view);

/// A parallel projection.
struct Camera {
  View view = View::axial;
  /// What appears in the middle of the picture.
  Vec3 centre{};
  double pixels_per_mm = 1;
  int width = 0;
  int height = 0;
};

/// A box that holds nothing, for `include` to grow.
Box empty_box();
bool is_empty(const Box& box);
void include(Box& box, const Vec3& point);

struct RowLayout {
  int max_width = 0;
  int max_height = 0;
  /// Around what each camera sees of the box, for the marks.
  int margin = 0;
};

/// A camera for each view, of one scale and height, that see all of `box` and fit side by side.
std::vector<Camera> cameras_in_a_row(std::span<const View> views, Box box, const RowLayout& layout);

plot::Canvas side_by_side(std::span<const plot::Canvas> pictures);

/// Writes L, R, A, P, S or I at the middle of each edge.
void mark_sides(plot::Canvas& canvas, View view, double text_size);

/// In the lower left corner.
void draw_scale_bar(plot::Canvas& canvas, const Camera& camera, double text_size);

}  // namespace tracta::mri
