#include "mri/registration/local_correlation.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/morphology.hpp"

namespace tracta::mri {
namespace {

/// The rows and columns of xx yy zz xy xz yz.
constexpr std::array<std::array<std::size_t, 2>, 6> kSlopePairs{
    {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}};
/// Added to the variances, on the scale of a Level, so that a flat window has no say.
constexpr float kFlatVariance = 2e-4F;

Taps window_taps() { return {{{1, 1, 1}, {1, 1, 1}, {1, 1, 1}}}; }

/// Calls `work` with the first cell of each slice and the one after its last.
template <class Work>
void for_each_slice(const Size& size, const Host& host, const Work& work) {
  const std::size_t area = size[0] * size[1];
  host.for_each(size[2], [&](std::size_t z, unsigned) { work(z * area, (z + 1) * area); });
}

}  // namespace

struct LocalCorrelation::Window {
  float mean, variance, covariance;
};

LocalCorrelation::LocalCorrelation(const Level& fixed, const Mask& head, Level moving, const Affine& affine,
                                   const Host& host)
    : host_(host), moving_(std::move(moving)) {
  // Two cells round the head count. One more gives them neighbours.
  constexpr double kMarginVoxels = 6;
  const VoxelBox box = bounding_box(head);
  const Affine to_fixed = inverse(fixed.grid.voxel_to_world) * head.grid.voxel_to_world;
  Affine to_voxels, to_centres;
  Size first{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto place = [&](std::size_t face) {
      return to_fixed.linear[axis][axis] * (static_cast<double>(face) - 0.5) + to_fixed.offset[axis];
    };
    const double low = std::max(std::round(place(box.first[axis])) - kMarginVoxels, -2.0),
                 high = std::min(place(box.end[axis]) + kMarginVoxels,
                                 static_cast<double>(fixed.grid.size[axis]) + 2);
    first[axis] = static_cast<std::size_t>(low + 2);
    cells_.size[axis] =
        std::max(static_cast<std::size_t>((high - low + 1) / 2), axis == 0 ? Cells::kLeastWidth : 3);
    to_voxels.offset[axis] = low;
    to_centres.linear[axis][axis] = 2;
    to_centres.offset[axis] = 0.5;
  }
  grid_ = {cells_.size, fixed.grid.voxel_to_world * to_voxels * to_centres};
  to_moving_ = inverse(moving_.grid.voxel_to_world) * affine * fixed.grid.voxel_to_world * to_voxels;
  const Mask near = dilated(dilated(resampled(head, grid_)));
  counts_.assign(near.inside.begin(), near.inside.end());
  fill_cells(fixed, first);
  for (CellValues* values : {&sums_.moving, &sums_.squared, &sums_.with_fixed, &sums_.seen, &scratch_})
    values->resize(counts_.size());
  for (CellValues& values : sums_.with_slope) values.resize(counts_.size());
}

/// `first` is the first voxel of the second cell.
void LocalCorrelation::fill_cells(const Level& fixed, const Size& first) {
  const Size &size = cells_.size, &whole = fixed.grid.size;
  const auto voxel = [&](std::size_t axis, std::size_t cell, std::size_t corner) {
    return std::clamp<std::size_t>(first[axis] + 2 * cell + (corner >> axis & 1), 2, whole[axis] + 1) - 2;
  };
  const auto is_within = [&](std::size_t axis, std::size_t cell) {
    return cell > 0 && cell + 1 < size[axis] && first[axis] + 2 * cell <= whole[axis];
  };
  for (CellValues& values : cells_.corners) values.resize(counts_.size());
  cells_.stretches.resize(size[1] * size[2]);
  host_.for_each(size[2], [&](std::size_t z, unsigned) {
    for (std::size_t y = 0; y < size[1]; ++y) {
      const std::size_t start = (z * size[1] + y) * size[0];
      for (std::size_t corner = 0; corner < 8; ++corner) {
        const float* const row =
            &fixed.values[(voxel(2, z, corner) * whole[1] + voxel(1, y, corner)) * whole[0]];
        for (std::size_t x = 0; x < size[0]; ++x)
          cells_.corners[corner][start + x] = row[voxel(0, x, corner)];
      }
      auto& [from, end] = cells_.stretches[z * size[1] + y];
      for (std::size_t x = 0; x < size[0]; ++x) {
        if (!is_within(0, x) || !is_within(1, y) || !is_within(2, z)) counts_[start + x] = 0;
        if (counts_[start + x] == 0) continue;
        if (end == 0) from = x;
        end = x + 1;
      }
    }
  });
}

template <class Value>
void LocalCorrelation::pool(const Taps& taps, CellValues& to, const Value& value) {
  for_each_slice(cells_.size, host_, [&](std::size_t first, std::size_t end) {
    float* __restrict const values = scratch_.data();
#pragma omp simd
    for (std::size_t cell = first; cell < end; ++cell) values[cell] = counts_[cell] * value(cell);
  });
  to.resize(scratch_.size());
  filter_volume(scratch_, to, cells_.size, taps, host_);
}

void LocalCorrelation::sum_fixed_cells() {
  std::ranges::transform(counts_, sums_.seen, counts_.begin(), std::multiplies());
  for (std::size_t k = 0; k < 6; ++k) {
    slope_products_[k].resize(counts_.size());
    (k < 3 ? slopes_ : slopes_by_fixed_)[k % 3].resize(counts_.size());
  }
  CellValues sums(counts_.size()), squares(counts_.size());
  for_each_slice(cells_.size, host_, [&](std::size_t first, std::size_t end) {
    for (std::size_t cell = first; cell < end; ++cell) {
      if (counts_[cell] == 0) continue;
      std::array<std::array<float, 8>, 3> slopes{};
      std::array<float, 8> values{};
      for (std::size_t corner = 0; corner < 8; ++corner) {
        values[corner] = cells_.corners[corner][cell];
        for (std::size_t axis = 0; axis < 3; ++axis) slopes[axis][corner] = cells_.slope(corner, cell, axis);
      }
      const auto product = [](const std::array<float, 8>& a, const std::array<float, 8>& b) {
        std::array<float, 4> half{};
        for (std::size_t k = 0; k < 4; ++k) half[k] = a[k] * b[k] + a[k + 4] * b[k + 4];
        return (half[0] + half[2]) + (half[1] + half[3]);
      };
      constexpr std::array<float, 8> kOnes{1, 1, 1, 1, 1, 1, 1, 1};
      sums[cell] = product(values, kOnes);
      squares[cell] = product(values, values);
      for (std::size_t axis = 0; axis < 3; ++axis) {
        slopes_[axis][cell] = product(slopes[axis], kOnes);
        slopes_by_fixed_[axis][cell] = product(slopes[axis], values);
      }
      for (std::size_t k = 0; k < 6; ++k)
        slope_products_[k][cell] = product(slopes[kSlopePairs[k][0]], slopes[kSlopePairs[k][1]]);
    }
  });
  pool(window_taps(), share_, [](std::size_t) { return 8.0F; });
  pool(window_taps(), fixed_mean_, [&](std::size_t cell) { return sums[cell]; });
  pool(window_taps(), fixed_variance_, [&](std::size_t cell) { return squares[cell]; });
  for (std::size_t cell = 0; cell < share_.size(); ++cell) {
    share_[cell] = 1 / std::max(share_[cell], 1.0F);
    fixed_mean_[cell] *= share_[cell];
    fixed_variance_[cell] =
        fixed_variance_[cell] * share_[cell] - fixed_mean_[cell] * fixed_mean_[cell] + kFlatVariance;
  }
}

void LocalCorrelation::count_only(const Mask& region) {
  std::ranges::transform(counts_, region.inside, counts_.begin(),
                         [](float count, bool is_inside) { return is_inside ? count : 0; });
}

void LocalCorrelation::compare(const CellShifts& shifts) {
  host_.for_each(cells_.size[2], [&](std::size_t z, unsigned) {
    (host_.backend == CpuBackend::simd ? sum_cells_simd : sum_cells_reference)(cells_, {shifts, to_moving_},
                                                                               moving_.source(), z, sums_);
  });
  if (share_.empty()) sum_fixed_cells();
  pool(window_taps(), moving_sum_, [&](std::size_t cell) { return sums_.moving[cell]; });
  pool(window_taps(), squared_sum_, [&](std::size_t cell) { return sums_.squared[cell]; });
  pool(window_taps(), product_sum_, [&](std::size_t cell) { return sums_.with_fixed[cell]; });
}

inline LocalCorrelation::Window LocalCorrelation::window(std::size_t cell) const {
  const float mean = moving_sum_[cell] * share_[cell];
  return {mean, squared_sum_[cell] * share_[cell] - mean * mean + kFlatVariance,
          product_sum_[cell] * share_[cell] - mean * fixed_mean_[cell]};
}

Agreement LocalCorrelation::agreement(const Mask& region) const {
  double squares = 0, count = 0, explained = 0, variances = 0, signs = 0;
  for (std::size_t cell = 0; cell < counts_.size(); ++cell) {
    if (counts_[cell] == 0 || region.inside[cell] == 0) continue;
    const auto [mean, variance, covariance] = window(cell);
    const float square = covariance * covariance / (variance * fixed_variance_[cell]),
                weight = variance + fixed_variance_[cell];
    squares += square;
    signs += std::copysign(square, covariance);
    ++count;
    explained += weight * square;
    variances += weight;
  }
  return count > 0 ? Agreement{squares / count, explained / variances, signs < 0} : Agreement{};
}

void LocalCorrelation::fit_windows(bool is_falling) {
  // No window is trusted to explain more of its variance than this.
  constexpr float kMostExplained = 0.95F;
  for (CellValues& values : fit_) values.resize(counts_.size());
  const float sign = is_falling ? -1 : 1;
  for_each_slice(cells_.size, host_, [&](std::size_t first, std::size_t end) {
    float* __restrict const of_moving = fit_[0].data();
    float* __restrict const of_fixed = fit_[1].data();
    float* __restrict const constant = fit_[2].data();
#pragma omp simd
    for (std::size_t cell = first; cell < end; ++cell) {
      const auto [mean, variance, covariance] = window(cell);
      const float gain = (covariance + sign * std::abs(covariance)) / (2 * fixed_variance_[cell]);
      const float weighted = gain / (variance - kMostExplained * gain * covariance);
      of_moving[cell] = weighted;
      of_fixed[cell] = weighted * gain;
      constant[cell] = weighted * (mean - gain * fixed_mean_[cell]);
    }
  });
}

void LocalCorrelation::weigh(const Taps& pooling, double damping, bool is_falling) {
  fit_windows(is_falling);
  for (std::size_t k = 0; k < 6; ++k)
    pool(pooling, inverse_normal_[k],
         [&](std::size_t cell) { return fit_[1][cell] * slope_products_[k][cell]; });
  // A cell has eight voxels, each half as wide.
  Vec3 sides = voxel_size(grid_);
  for (double& side : sides) side *= 2 * damping * side;
  const Point added = to_point(sides);
  for_each_slice(cells_.size, host_, [&](std::size_t first, std::size_t end) {
    float *const xx = inverse_normal_[0].data(), *const yy = inverse_normal_[1].data(),
                 *const zz = inverse_normal_[2].data(), *const xy = inverse_normal_[3].data(),
                 *const xz = inverse_normal_[4].data(), *const yz = inverse_normal_[5].data();
#pragma omp simd
    for (std::size_t cell = first; cell < end; ++cell) {
      const float a = xx[cell] + added.x, b = yy[cell] + added.y, c = zz[cell] + added.z;
      const float d = xy[cell], e = xz[cell], f = yz[cell];
      const float first_minor = b * c - f * f, second = e * f - d * c, third = d * f - e * b;
      const float scale = 1 / (a * first_minor + d * second + e * third);
      xx[cell] = scale * first_minor;
      xy[cell] = scale * second;
      xz[cell] = scale * third;
      yy[cell] = scale * (a * c - e * e);
      yz[cell] = scale * (d * e - a * f);
      zz[cell] = scale * (a * b - d * d);
    }
  });
}

void LocalCorrelation::step(const Taps& pooling, bool is_falling, CellShifts& step) {
  fit_windows(is_falling);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    pool(pooling, step[axis], [&](std::size_t cell) {
      return fit_[1][cell] * slopes_by_fixed_[axis][cell] + fit_[2][cell] * slopes_[axis][cell] -
             fit_[0][cell] * sums_.with_slope[axis][cell];
    });
  }
  for_each_slice(cells_.size, host_, [&](std::size_t first, std::size_t end) {
    const float *const xx = inverse_normal_[0].data(), *const yy = inverse_normal_[1].data(),
                       *const zz = inverse_normal_[2].data(), *const xy = inverse_normal_[3].data(),
                       *const xz = inverse_normal_[4].data(), *const yz = inverse_normal_[5].data();
#pragma omp simd
    for (std::size_t cell = first; cell < end; ++cell) {
      const float x = step[0][cell], y = step[1][cell], z = step[2][cell];
      step[0][cell] = xx[cell] * x + xy[cell] * y + xz[cell] * z;
      step[1][cell] = xy[cell] * x + yy[cell] * y + yz[cell] * z;
      step[2][cell] = xz[cell] * x + yz[cell] * y + zz[cell] * z;
    }
  });
}

}  // namespace tracta::mri
