// A registration's result, and what it carries from one space to the other.
#pragma once

#include <span>

#include "base/device/host.hpp"
#include "tracta/fibres.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// Takes world points of one space to those of another: an affine, plus a displacement. Copies share it.
struct Mapping {
  Vec3 operator()(const Vec3& point) const;
  /// Takes a small step from `point`, such as a fibre's direction, to the step that it becomes.
  Mat3 jacobian(const Vec3& point) const;

  Affine affine;
  /// Three float32 volumes of RAS millimetres, on any grid of the first space. They are interpolated
  /// linearly, and go on past the grid as they are at its edge. Without samples the mapping is affine.
  Image displacement;
};

/// A registration of a moving image to a fixed one. It carries things from the moving space to the fixed
/// space, and its `inverted` carries them back.
struct Transform {
  Grid moving;
  Grid fixed;
  Mapping to_fixed;
  Mapping to_moving;
};

inline Transform inverted(const Transform& transform) {
  return {transform.fixed, transform.moving, transform.to_moving, transform.to_fixed};
}

/// In place.
void carry_points(const Transform& transform, std::span<Point> points);

/// Each of these takes an image on any grid of the moving space, and gives one on the fixed grid, which is 0
/// outside the first. Here every volume is interpolated linearly, as float32.
Image carry_image(const Transform& transform, const Image& image, const Host& host);
/// From the nearest voxel. They keep their type, unless they have an intercept.
Image carry_labels(const Transform& transform, const Image& labels, const Host& host);
/// Three volumes for each vector, in world axes. It turns as a fibre along it does, and keeps its length. One
/// vector a voxel is interpolated whatever its neighbours' signs. Several come from the nearest voxel, since
/// their order may differ from one to the next.
Image carry_vectors(const Transform& transform, const Image& vectors, const Host& host);
/// Six volumes in world axes: xx yy zz xy xz yz. They are interpolated linearly, and turned so as to preserve
/// their principal directions (Alexander and others, IEEE Trans Med Imaging 20, 2001).
Image carry_tensors(const Transform& transform, const Image& tensors, const Host& host);

}  // namespace tracta::mri
