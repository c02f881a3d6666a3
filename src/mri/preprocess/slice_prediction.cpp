#include "mri/preprocess/slice_prediction.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/volume/masks.hpp"

namespace tracta::mri {
namespace {

/// A place is predicted only where volumes with this much of the weight saw it.
constexpr float kLeastSeenWeight = 0.3F;

std::size_t comparison_spacing(const Mask& brain, std::size_t slice_axis) {
  constexpr double kPointsPerSlice = 300;
  const double voxels =
      static_cast<double>(count_inside(brain)) / static_cast<double>(bounding_box(brain).length(slice_axis));
  return static_cast<std::size_t>(std::max(1L, std::lround(std::sqrt(voxels / kPointsPerSlice))));
}

}  // namespace

SlicePredictor::SlicePredictor(const Series& series, const Mask& brain, const Displacements& displacements,
                               std::span<const std::size_t> members, const SliceTable& table,
                               CpuBackend backend)
    : series_(series),
      brain_(brain),
      displacements_(displacements),
      members_(members),
      table_(table),
      backend_(backend),
      slice_axis_(series.acquisition.slice_axis),
      spacing_(comparison_spacing(brain, slice_axis_)) {
  for (std::size_t volume = 0; volume < displacements.poses.size(); ++volume)
    warps_.push_back(displacements.warp(volume));
}

Source SlicePredictor::source_of(std::size_t volume) const {
  return {series_.volumes()[volume], series_.grid().size, displacements_.view, {0.5, 0.5, 0.5}};
}

void SlicePredictor::hide_outliers(std::size_t volume, const SamplePoints& points,
                                   std::span<float> seen) const {
  // A slice that interpolation weighs by less than this hardly shows.
  constexpr double kSlightWeight = 0.04;
  const Affine& warp = warps_[volume].affine;
  const std::vector<JudgedSlice>& slices = table_[volume];
  const auto is_outlier = [&](double place) {
    return slices[static_cast<std::size_t>(std::clamp(place, 0.0, static_cast<double>(slices.size() - 1)))]
        .is_outlier();
  };
  for (std::size_t point = 0; point < points.size(); ++point) {
    const double place = dot(warp.linear[slice_axis_], points[point]) + warp.offset[slice_axis_];
    if (is_outlier(place + kSlightWeight) || is_outlier(place + 1 - kSlightWeight)) seen[point] = 0;
  }
}

Sampled SlicePredictor::predict(const SamplePoints& points, const Prediction& prediction) const {
  const std::size_t count = points.size();
  Sampled sum{std::vector<float>(count), std::vector<float>(count)}, one;
  float *const value = sum.values.data(), *const weight = sum.seen.data();
  for (std::size_t k = 0; k < prediction.sources.size(); ++k) {
    const std::size_t volume = members_[prediction.sources[k]];
    sample_at(points, source_of(volume), warps_[volume], Gradients::without, backend_, one);
    if (count_outliers(table_[volume]) > 0) hide_outliers(volume, points, one.seen);
    const float *const own = one.values.data(), *const seen = one.seen.data(), share = prediction.weights[k];
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) {
      value[i] += share * seen[i] * own[i];
      weight[i] += share * seen[i];
    }
  }
  for (std::size_t i = 0; i < count; ++i) value[i] /= std::max(weight[i], kLeastSeenWeight);
  return sum;
}

SliceComparison SlicePredictor::compare(std::size_t volume, std::size_t slice,
                                        const Prediction& prediction) const {
  const VoxelBox& view = displacements_.view;
  const std::size_t across = slice_axis_ == 0 ? 1 : 0, down = slice_axis_ == 2 ? 1 : 2;
  // The off-resonance shifts only within the slice, so these points of the reference all lie in it.
  const Affine to_reference = inverse(warps_[volume].affine);
  SamplePoints points;
  for (std::vector<float>& along : points.coordinates) along.reserve(1024);
  Vec3 voxel{};
  voxel[slice_axis_] = static_cast<double>(slice);
  for (std::size_t j = view.first[down]; j < view.end[down]; j += spacing_) {
    for (std::size_t i = view.first[across]; i < view.end[across]; i += spacing_) {
      voxel[across] = static_cast<double>(i);
      voxel[down] = static_cast<double>(j);
      const Vec3 point = to_reference * voxel;
      if (const auto index = nearest_voxel(brain_.grid, point); index && brain_.inside[*index] != 0)
        points.add(point);
    }
  }
  const std::size_t count = points.size();
  SliceComparison comparison;
  if (count == 0) return comparison;
  finish_points(points, displacements_.field, brain_.grid.size, backend_);
  comparison.measured.reserve(count);
  comparison.predicted.reserve(count);
  Sampled own;
  sample_at(points, source_of(volume), warps_[volume], Gradients::without, backend_, own);
  const Sampled predicted = predict(points, prediction);
  for (std::size_t point = 0; point < count; ++point) {
    if (own.seen[point] == 0 || predicted.seen[point] < kLeastSeenWeight) continue;
    comparison.measured.push_back(own.values[point]);
    comparison.predicted.push_back(predicted.values[point]);
    comparison.voxels += spacing_ * spacing_;
  }
  return comparison;
}

void SlicePredictor::replace(std::size_t volume, std::size_t slice, const Prediction& prediction,
                             double gain) const {
  const VoxelBox& view = displacements_.view;
  const Warp& warp = warps_[volume];
  const std::size_t along = warp.phase_axis, across = 3 - along - slice_axis_, length = view.length(along);
  const Affine to_reference = inverse(warp.affine);
  SamplePoints points;
  Vec3 voxel{};
  voxel[slice_axis_] = static_cast<double>(slice);
  for (std::size_t line = view.first[across]; line < view.end[across]; ++line) {
    for (std::size_t i = view.first[along]; i < view.end[along]; ++i) {
      voxel[across] = static_cast<double>(line);
      voxel[along] = static_cast<double>(i);
      points.add(to_reference * voxel);
    }
  }
  finish_points(points, displacements_.field, brain_.grid.size, backend_);
  const Sampled predicted = predict(points, prediction);

  // Each line is then pushed along the phase axis, as the off-resonance pushed it.
  const Size stride = strides_of(brain_.grid.size);
  const double stretch = determinant(warp.affine.linear);
  const auto shift = [&](const std::vector<float>& of, std::size_t point) {
    return of.empty() ? 0 : warp.voxels_per_hertz * of[point];
  };
  for (std::size_t line = 0; line < view.length(across); ++line) {
    float* const to =
        &series_
             .volumes()[volume][slice * stride[slice_axis_] + (view.first[across] + line) * stride[across] +
                                view.first[along] * stride[along]];
    const std::size_t first = line * length;
    const auto place = [&](std::size_t i) {
      return static_cast<double>(i) + shift(points.field.hertz, first + i);
    };
    const auto value = [&](std::size_t i) {
      return gain * predicted.values[first + i] /
             std::max(0.1, stretch + shift(points.field.slope, first + i));
    };
    for (std::size_t i = 0, below = 0; i < length; ++i) {
      while (below + 2 < length && place(below + 1) <= static_cast<double>(i)) ++below;
      const std::size_t above = std::min(below + 1, length - 1);
      const double share = std::clamp(
          (static_cast<double>(i) - place(below)) / std::max(place(above) - place(below), 1e-3), 0.0, 1.0);
      if (predicted.seen[first + (share < 0.5 ? below : above)] >= kLeastSeenWeight)
        to[i * stride[along]] = static_cast<float>(std::lerp(value(below), value(above), share));
    }
  }
}

}  // namespace tracta::mri
