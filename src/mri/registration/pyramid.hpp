// An image as registration reads it: on a common scale of brightness, and at any coarser resolution.
#pragma once

#include <string_view>
#include <vector>

#include "base/math/algebra.hpp"
#include "mri/registration/warp.hpp"

namespace tracta::mri {

/// 0 is the background, and 1 is bright.
struct Level {
  /// It is seen up to the faces of its outermost voxels.
  Source source() const { return {values, grid.size, {.end = grid.size}, {0.5, 0.5, 0.5}}; }

  Grid grid;
  std::vector<float> values;
};

/// The side of a cube as large as a voxel, in mm.
double mean_spacing(const Grid& grid);

/// A Gaussian's, but with its full variance even where it is narrower than a voxel.
Taps taps_of_variance(const Vec3& sigma_voxels);
Taps taps_of_variance(const Grid& grid, double sigma_mm);

/// Adds as much blur to that of the voxels themselves as makes a Gaussian of `sigma_mm`.
void blur_to(Level& level, double sigma_mm, const Host& host);

/// All that lies that deep within a head's outline, or the whole head where little does.
Mask inner_part(const Mask& head, double depth_mm);

inline Mat3 scaled_matrix(double scale, const Mat3& matrix) {
  return {scale * matrix[0], scale * matrix[1], scale * matrix[2]};
}

class Pyramid {
 public:
  /// Keeps no detail finer than about `spacing_mm`. Throws Error, with `name`, for an image that is thin or
  /// blank.
  Pyramid(const Image& image, double spacing_mm, std::string_view name, const Host& host);

  /// The means of blocks of voxels that are about `spacing_mm` wide.
  Level level(double spacing_mm, const Host& host) const;

  /// What stands out from the background, on a coarse grid.
  const Mask& head() const { return head_; }
  /// Of the head, in the world.
  const Vec3& centre() const { return centre_; }
  /// The world z below which nearly all of the head lies.
  double top() const { return top_; }
  /// The root mean square distance of the head from its centre, which is 60 mm for an adult's brain.
  double radius() const { return radius_; }
  /// The same along the head's longest axis, which a slab that lacks some slices still has whole.
  double length() const { return length_; }
  double volume() const { return volume_; }

 private:
  void measure_head();

  Level finest_;
  Mask head_;
  Vec3 centre_{};
  double top_ = 0, radius_ = 0, length_ = 0, volume_ = 0;
};

}  // namespace tracta::mri
