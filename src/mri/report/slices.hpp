// Cuts through an image at right angles to the world axes, however its voxels are tilted or ordered.
#pragma once

#include <vector>

#include "mri/report/camera.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// An image as it is to be shown: a colour for each voxel.
struct Backdrop {
  Grid grid;
  std::vector<plot::Colour> voxels;
};

/// The values shown as black and as white.
struct Window {
  float black = 0;
  float white = 1;
};

/// Spans all but the most extreme values of these volumes that are not 0, and 0 itself.
Window automatic_window(const Image& image, std::size_t first_volume, std::size_t volumes = 1);

Backdrop grey_backdrop(const Image& image, std::size_t volume, Window window);
/// The sizes of the first three volumes as red, green and blue.
Backdrop colour_backdrop(const Image& image, float full_scale);
/// In colour if the image has three volumes, and otherwise its first in grey.
Backdrop automatic_backdrop(const Image& image);

/// Around the voxels that are not nearly black.
Box visible_bounds(const Backdrop& backdrop);

/// The plane at `position` on the camera's depth axis, interpolated trilinearly.
plot::Canvas draw_slice(const Backdrop& backdrop, const Camera& camera, double position);

/// Draws the edge between the white and the black of `shape`, which is of the canvas's size.
void draw_outline(plot::Canvas& canvas, const plot::Canvas& shape, double line_width, plot::Colour colour);

}  // namespace tracta::mri
