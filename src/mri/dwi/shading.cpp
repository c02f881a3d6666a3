#include "mri/dwi/shading.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"

namespace tracta::mri {
namespace {

auto quadratic_terms(const Vec3& position) {
  const auto [x, y, z] = position;
  return std::array{1.0, x, y, z, x * x, y * y, z * z, x * y, x * z, y * z};
}

/// By elimination, which needs no pivots because the matrix is positive definite.
template <std::size_t kSize>
std::array<double, kSize> solved(std::array<std::array<double, kSize>, kSize> matrix,
                                 std::array<double, kSize> values) {
  for (std::size_t pivot = 0; pivot < kSize; ++pivot) {
    for (std::size_t row = 0; row < kSize; ++row) {
      if (row == pivot) continue;
      const double factor = matrix[row][pivot] / matrix[pivot][pivot];
      for (std::size_t i = 0; i < kSize; ++i) matrix[row][i] -= factor * matrix[pivot][i];
      values[row] -= factor * values[pivot];
    }
  }
  for (std::size_t i = 0; i < kSize; ++i) values[i] /= matrix[i][i];
  return values;
}

}  // namespace

Shading::Shading(std::span<const float> values, const Mask& tissue) {
  std::vector<Vec3> voxels;
  std::vector<double> logs;
  Vec3 sum{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (tissue.inside[i] == 0) continue;
    voxels.push_back(voxel_coordinates(tissue.grid, i));
    logs.push_back(std::log(values[i]));
    sum = sum + voxels.back();
  }
  const auto count = static_cast<double>(voxels.size());
  const Vec3 centre = (1 / count) * sum;
  const Vec3 size = voxel_size(tissue.grid);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    // A twelfth is the variance within one voxel.
    double variance = 1.0 / 12;
    for (const Vec3& voxel : voxels) variance += std::pow(voxel[axis] - centre[axis], 2) / count;
    spread_mm_ = std::max(spread_mm_, size[axis] * std::sqrt(variance));
  }
  Affine to_position;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    to_position.linear[axis][axis] = size[axis] / spread_mm_;
    to_position.offset[axis] = -centre[axis] * size[axis] / spread_mm_;
  }
  world_to_position_ = to_position * inverse(tissue.grid.voxel_to_world);

  std::array<Terms, kTerms> products{};
  Terms projections{};
  for (std::size_t i = 0; i < voxels.size(); ++i) {
    const Terms terms = quadratic_terms(to_position * voxels[i]);
    for (std::size_t row = 0; row < kTerms; ++row) {
      projections[row] += terms[row] * logs[i];
#pragma omp simd
      for (std::size_t j = 0; j < kTerms; ++j) products[row][j] += terms[row] * terms[j];
    }
  }
  // A slight pull towards no shading settles the terms that a thin slab says nothing about.
  for (std::size_t row = 1; row < kTerms; ++row) products[row][row] += 1e-3 * count;
  coefficients_ = solved(products, projections);

  for (std::size_t i = 0; i < voxels.size(); ++i) {
    const Terms terms = quadratic_terms(to_position * voxels[i]);
    logs[i] = std::inner_product(terms.begin(), terms.end(), coefficients_.begin(), 0.0);
  }
  // A quadratic falls too fast at the far ends of a head whose centre is bright.
  least_log_ = quantile_of(logs, 0.02);
  // The scalp lies nearer to the coil than any of the brain, and may be far brighter.
  most_log_ = std::ranges::max(logs) + 1;
}

std::vector<float> Shading::on(const Grid& grid) const {
  const Affine to_position = world_to_position_ * grid.voxel_to_world;
  const auto position = [&](std::size_t axis, std::size_t index) {
    return to_position.offset[axis] + to_position.linear[axis][axis] * static_cast<double>(index);
  };
  // Each term has at most two axes, so the shading is the product of three planes of factors.
  const auto plane = [&](std::size_t across, std::size_t down, std::size_t mixed_term) {
    std::vector<float> factors;
    for (std::size_t row = 0; row < grid.size[down]; ++row) {
      for (std::size_t i = 0; i < grid.size[across]; ++i) {
        const double a = position(across, i);
        const double b = position(down, row);
        // Each axis lies in two of the planes, which share its own terms.
        const double own = a * (coefficients_[1 + across] + a * coefficients_[4 + across]) +
                           b * (coefficients_[1 + down] + b * coefficients_[4 + down]);
        const double exponent = own / 2 + a * b * coefficients_[mixed_term];
        factors.push_back(std::exp(static_cast<float>(std::clamp(exponent, -25.0, 25.0))));
      }
    }
    return factors;
  };
  const std::vector<float> xy = plane(0, 1, 7);
  const std::vector<float> xz = plane(0, 2, 8);
  const std::vector<float> yz = plane(1, 2, 9);
  const auto middle = static_cast<float>(std::exp(coefficients_[0]));
  const auto least = static_cast<float>(std::exp(least_log_ - coefficients_[0]));
  const auto most = static_cast<float>(std::exp(most_log_ - coefficients_[0]));

  const std::size_t width = grid.size[0];
  const std::size_t height = grid.size[1];
  std::vector<float> shading(grid.voxel_count());
  for (std::size_t row = 0; row < yz.size(); ++row) {
    const float* const of_y = &xy[row % height * width];
    const float* const of_z = &xz[row / height * width];
    const float of_row = yz[row];
    float* const to = &shading[row * width];
#pragma omp simd
    for (std::size_t x = 0; x < width; ++x) {
      const float factor = of_row * of_y[x] * of_z[x];
      const float raised = factor > least ? factor : least;
      to[x] = middle * (raised < most ? raised : most);
    }
  }
  return shading;
}

}  // namespace tracta::mri
