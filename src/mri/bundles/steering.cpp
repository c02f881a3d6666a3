#include "mri/bundles/steering.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/math/algebra.hpp"
#include "mri/volume/filters.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

/// A guide along the second eigenvector prevails if the second eigenvalue exceeds the third by a quarter as
/// much as the first does.
constexpr double kSteeringGain = 15;

Mat3 as_matrix(const Tensor& t) { return {{{t[0], t[3], t[4]}, {t[3], t[1], t[5]}, {t[4], t[5], t[2]}}}; }

double mean_eigenvalue(const Tensor& t) { return (t[0] + t[1] + t[2]) / 3; }

Tensor plus_identity(Tensor t, double times) {
  for (std::size_t i = 0; i < 3; ++i) t[i] += times;
  return t;
}

Tensor scaled_by(Tensor t, double factor) {
  for (double& value : t) value *= factor;
  return t;
}

/// Of a tensor without trace: the scale at which its eigenvalues solve λ³ − 3λ = its determinant.
double spread_of(const Tensor& t) {
  return std::sqrt((t[0] * t[0] + t[1] * t[1] + t[2] * t[2]) / 6 +
                   (t[3] * t[3] + t[4] * t[4] + t[5] * t[5]) / 3);
}

}  // namespace

Tensor steered(const Tensor& tensor, const Tensor& guide) {
  const double mean = mean_eigenvalue(tensor);
  const Tensor deviation = plus_identity(tensor, -mean);
  const double spread = spread_of(deviation);
  if (!(spread > 0)) return tensor;
  const Tensor shape = scaled_by(deviation, 1 / spread);
  const double smallest =
      2 *
      std::cos((std::acos(std::clamp(determinant(as_matrix(shape)) / 2, -1.0, 1.0)) + 2 * std::numbers::pi) /
               3);
  // It has no extent along the third eigenvector, and so neither has the product.
  const Mat3 plane = as_matrix(plus_identity(shape, -smallest));
  const Mat3 weights = as_matrix(plus_identity(scaled_by(guide, kSteeringGain), 1));
  const Mat3 weighted{weights * plane[0], weights * plane[1], weights * plane[2]};
  const auto at = [&](std::size_t row, std::size_t other) { return dot(plane[row], weighted[other]); };
  const Tensor product{at(0, 0), at(1, 1), at(2, 2), at(0, 1), at(0, 2), at(1, 2)};
  const Tensor turned = plus_identity(product, -mean_eigenvalue(product));
  return plus_identity(scaled_by(turned, spread / spread_of(turned)), mean);
}

SteeredField steer_tensors(const Image& tensor, const Mask& brain, const Course& course) {
  const Grid& grid = course.grid();
  const FloatImage field(grid, 6);
  Mask mask{grid, std::vector<std::uint8_t>(grid.voxel_count())};
  const std::span<const float> given = float_samples(tensor);
  const Size strides = strides_of(tensor.grid.size), corner = course.corner();
  const std::size_t voxels = grid.voxel_count(), given_voxels = tensor.grid.voxel_count();
  for (std::size_t row = 0, voxel = 0; voxel < voxels; ++row) {
    std::size_t source = corner[0] + (corner[1] + row % grid.size[1]) * strides[1] +
                         (corner[2] + row / grid.size[1]) * strides[2];
    for (std::size_t x = 0; x < grid.size[0]; ++x, ++voxel, ++source) {
      Tensor own, guide;
      for (std::size_t part = 0; part < 6; ++part) {
        own[part] = given[part * given_voxels + source];
        guide[part] = course.guide(voxel)[part];
      }
      mask.inside[voxel] = brain.inside[source];
      if (mean_eigenvalue(guide) > 0) own = steered(own, guide);
      for (std::size_t part = 0; part < 6; ++part)
        field.values[part * voxels + voxel] = static_cast<float>(own[part]);
    }
  }
  return {field.image, std::make_shared<const Mask>(std::move(mask))};
}

}  // namespace tracta::mri
