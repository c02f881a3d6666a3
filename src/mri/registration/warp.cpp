#include "mri/registration/warp.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/math/algebra.hpp"
#include "base/math/random.hpp"
#include "mri/registration/warp_backends.hpp"
#include "mri/volume/masks.hpp"

namespace tracta::mri {
namespace {

/// The inverse of the filter (1 4 1) / 6, cut off where its weights are below 1e-5.
Taps spline_taps() {
  constexpr int kReach = 8;
  std::vector<float> taps;
  for (int offset = -kReach; offset <= kReach; ++offset)
    taps.push_back(static_cast<float>(std::pow(std::numbers::sqrt3 - 2, std::abs(offset))));
  const double total = std::accumulate(taps.begin(), taps.end(), 0.0);
  for (float& tap : taps) tap = static_cast<float>(tap / total);
  return {taps, taps, taps};
}

void copy_with_border(const Source& source, const Size& size, std::vector<float>& bordered) {
  const VoxelBox& view = source.view;
  const auto place = [&](std::size_t axis, std::size_t index) {
    return view.first[axis] +
           mirrored(static_cast<std::ptrdiff_t>(index - Spline::kBorder), view.length(axis));
  };
  const std::array ends{place(0, 0), place(0, 1), place(0, size[0] - 2), place(0, size[0] - 1)};
  static_assert(Spline::kBorder == 2);
  bordered.clear();
  bordered.reserve(voxels_in(size));
  for (std::size_t z = 0; z < size[2]; ++z) {
    const std::size_t slice = place(2, z) * source.size[1];
    for (std::size_t y = 0; y < size[1]; ++y) {
      const float* const row = &source.values[(slice + place(1, y)) * source.size[0]];
      bordered.insert(bordered.end(), {row[ends[0]], row[ends[1]]});
      bordered.insert(bordered.end(), row + view.first[0], row + view.end[0]);
      bordered.insert(bordered.end(), {row[ends[2]], row[ends[3]]});
    }
  }
}

}  // namespace

void sample_at(const SamplePoints& points, const Source& source, const Warp& warp, Gradients gradients,
               CpuBackend backend, Sampled& sampled) {
  sampled.values.resize(points.size());
  sampled.seen.resize(points.size());
  for (std::vector<float>& along : sampled.gradient)
    along.resize(gradients == Gradients::with ? points.size() : 0);
  (backend == CpuBackend::simd ? sample_simd : sample_reference)(points, source, warp, gradients, sampled);
}

void finish_points(SamplePoints& points, const OffResonance& field, const Size& size, CpuBackend backend) {
  while (points.size() % SamplePoints::kMultiple != 0) points.add(points[points.size() - 1]);
  points.field = {};
  if (field.empty()) return;
  Sampled hertz, slope;
  sample_at(points, {field.hertz, size, {.end = size}}, {}, Gradients::without, backend, hertz);
  sample_at(points, {field.slope, size, {.end = size}}, {}, Gradients::without, backend, slope);
  points.field = {std::move(hertz.values), std::move(slope.values)};
}

SamplePoints points_in(const Mask& mask, std::size_t count) {
  const double voxels_per_point = static_cast<double>(count_inside(mask)) / static_cast<double>(count);
  SamplePoints points;
  for (std::vector<float>& along : points.coordinates) along.reserve(count + SamplePoints::kMultiple);
  // Each point lies in its own stretch of the mask's voxels.
  std::array<std::uint32_t, 4> words = random_words(0, 0);
  double next = voxels_per_point * unit_interval(words[3]), passed = 0;
  for (std::size_t voxel = 0; voxel < mask.inside.size(); ++voxel) {
    if (mask.inside[voxel] == 0) continue;
    for (++passed; next < passed;) {
      const Vec3 jitter{unit_interval(words[0]) - 0.5, unit_interval(words[1]) - 0.5,
                        unit_interval(words[2]) - 0.5};
      points.add(voxel_coordinates(mask.grid, voxel) + jitter);
      words = random_words(0, points.size());
      next = voxels_per_point * (static_cast<double>(points.size()) + unit_interval(words[3]));
    }
  }
  return points;
}

void Resampler::operator()(const Source& source, const Warp& warp, const OffResonance& field,
                           std::span<float> to, const Host& host) {
  Spline spline{};
  for (std::size_t axis = 0; axis < 3; ++axis)
    spline.size[axis] = source.view.length(axis) + 2 * Spline::kBorder;
  coefficients_.resize(voxels_in(spline.size) + 2 * Spline::kSlack);
  spline.coefficients = &coefficients_[Spline::kSlack];
  copy_with_border(source, spline.size, bordered_);
  filter_volume(bordered_, std::span(coefficients_).subspan(Spline::kSlack, voxels_in(spline.size)),
                spline.size, spline_taps(), host);
  std::ranges::fill(to, 0.0F);
  host.for_each(source.view.length(2), [&](std::size_t slice, unsigned) {
    (host.backend == CpuBackend::simd ? resample_simd : resample_reference)(
        spline, source, warp, field, source.view.first[2] + slice, to.data());
  });
}

}  // namespace tracta::mri
