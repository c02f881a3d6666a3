// Interpolation as the sum of each nearby voxel times its basis function.
#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/registration/warp_backends.hpp"

namespace tracta::mri {
namespace {

struct Place {
  /// Within the view.
  Vec3 voxel;
  double jacobian;
  bool is_seen = true;
};

Place place_of(const Vec3& point, const Source& source, const Warp& warp, const OffResonance& field,
               std::size_t index) {
  Place place{warp.affine * point, determinant(warp.affine.linear)};
  if (!field.empty()) {
    place.voxel[warp.phase_axis] += warp.voxels_per_hertz * field.hertz[index];
    place.jacobian = std::max(0.0, place.jacobian + warp.voxels_per_hertz * field.slope[index]);
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto low = static_cast<double>(source.view.first[axis]),
               high = static_cast<double>(source.view.end[axis] - 1);
    place.voxel[axis] /= source.spacing[axis];
    place.is_seen &= place.voxel[axis] >= low - source.tolerance[axis] &&
                     place.voxel[axis] <= high + source.tolerance[axis];
    place.voxel[axis] = std::clamp(place.voxel[axis], low, high);
  }
  return place;
}

double cubic_b_spline(double x) {
  const auto cube = [](double value) { return value > 0 ? value * value * value : 0; };
  return (cube(2 - std::abs(x)) - 4 * cube(1 - std::abs(x))) / 6;
}

}  // namespace

void sample_reference(const SamplePoints& points, const Source& source, const Warp& warp, Gradients gradients,
                      Sampled& sampled) {
  for (std::size_t point = 0; point < points.size(); ++point) {
    const Place place = place_of(points[point], source, warp, points.field, point);
    double value = 0;
    Vec3 gradient{};
    for (unsigned corner = 0; corner < 8; ++corner) {
      Vec3 weights{}, slopes{};
      std::size_t index = 0;
      for (std::size_t axis = 3; axis-- > 0;) {
        const std::size_t last = source.view.end[axis] - 1, side = corner >> axis & 1;
        const std::size_t below = std::min(static_cast<std::size_t>(place.voxel[axis]),
                                           last - (source.view.length(axis) > 1 ? 1 : 0));
        const double beyond = place.voxel[axis] - static_cast<double>(below);
        weights[axis] = side == 1 ? beyond : 1 - beyond;
        slopes[axis] = (side == 1 ? 1 : -1) / source.spacing[axis];
        index = index * source.size[axis] + std::min(below + side, last);
      }
      const double sample = place.jacobian * source.values[index];
      value += sample * weights[0] * weights[1] * weights[2];
      for (std::size_t axis = 0; axis < 3; ++axis)
        gradient[axis] += sample * slopes[axis] * weights[(axis + 1) % 3] * weights[(axis + 2) % 3];
    }
    sampled.values[point] = static_cast<float>(value);
    sampled.seen[point] = place.is_seen ? 1 : 0;
    for (std::size_t axis = 0; axis < 3 && gradients == Gradients::with; ++axis)
      sampled.gradient[axis][point] = static_cast<float>(dot(column(warp.affine.linear, axis), gradient));
  }
}

void resample_reference(const Spline& spline, const Source& source, const Warp& warp,
                        const OffResonance& field, std::size_t z, float* volume) {
  const VoxelBox& view = source.view;
  for (std::size_t y = view.first[1]; y < view.end[1]; ++y) {
    for (std::size_t x = view.first[0]; x < view.end[0]; ++x) {
      const std::size_t voxel = (z * source.size[1] + y) * source.size[0] + x;
      const Place place = place_of({static_cast<double>(x), static_cast<double>(y), static_cast<double>(z)},
                                   source, warp, field, voxel);
      double value = 0;
      for (unsigned tap = 0; tap < 64; ++tap) {
        double weight = place.jacobian;
        std::size_t index = 0;
        for (std::size_t axis = 3; axis-- > 0;) {
          const double within = place.voxel[axis] - static_cast<double>(view.first[axis]) + Spline::kBorder;
          const std::size_t knot = static_cast<std::size_t>(within) - 1 + (tap >> 2 * axis & 3);
          weight *= cubic_b_spline(within - static_cast<double>(knot));
          index = index * spline.size[axis] + knot;
        }
        value += weight * spline.coefficients[index];
      }
      volume[voxel] = place.is_seen ? static_cast<float>(value) : NAN;
    }
  }
}

}  // namespace tracta::mri
