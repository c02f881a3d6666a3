// What is measured on every point of a fibre, in a reference and a SIMD backend.
#pragma once

#include <span>

#include "base/device/cpu_backend.hpp"
#include "base/math/moments.hpp"
#include "tracta/fibres.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// Millimetres.
double fibre_length(std::span<const Point> fibre, CpuBackend backend);

/// Of the values that are finite.
Moments finite_moments(std::span<const float> values, CpuBackend backend);

/// The first volume of an image, ready to be sampled at world points.
class MapSampler {
 public:
  explicit MapSampler(const Image& image);

  /// Trilinear. As in MRtrix3, the outer half of an edge voxel has that voxel's value. A point outside
  /// the grid gives NaN, and one beside a voxel that is not finite gives no finite number.
  void sample(std::span<const Point> points, float* values, CpuBackend backend) const;

 private:
  double reference_sample(const Point& point) const;

  Image image_;
  Affine world_to_voxel_;
};

}  // namespace tracta::mri
