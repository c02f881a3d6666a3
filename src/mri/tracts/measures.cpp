#include "mri/tracts/measures.hpp"

#include <algorithm>

#include "base/math/algebra.hpp"
#include "mri/tracts/measures_simd.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {

double fibre_length(std::span<const Point> fibre, CpuBackend backend) {
  if (backend == CpuBackend::simd) return simd::fibre_length(fibre);
  double length = 0;
  for (std::size_t i = 1; i < fibre.size(); ++i) length += norm(to_vec3(fibre[i]) - to_vec3(fibre[i - 1]));
  return length;
}

Moments finite_moments(std::span<const float> values, CpuBackend backend) {
  if (backend == CpuBackend::simd) return simd::finite_moments(values);
  Moments moments;
  for (const float value : values) {
    if (std::isfinite(value)) moments.add(value);
  }
  return moments;
}

MapSampler::MapSampler(const Image& image)
    : image_(as_float32(image)), world_to_voxel_(inverse(image.grid.voxel_to_world)) {}

void MapSampler::sample(std::span<const Point> points, float* values, CpuBackend backend) const {
  if (backend == CpuBackend::simd && image_.grid.size[0] > 1)
    return simd::sample_map(image_, world_to_voxel_, points, values);
  for (const Point& point : points) *values++ = static_cast<float>(reference_sample(point));
}

double MapSampler::reference_sample(const Point& point) const {
  const Vec3 voxel = world_to_voxel_ * to_vec3(point);
  if (!nearest_voxel(image_.grid, voxel)) return std::numeric_limits<double>::quiet_NaN();
  double sum = 0;
  for (unsigned corner = 0; corner < 8; ++corner) {
    double weight = 1;
    std::size_t index = 0;
    for (std::size_t axis = 3; axis-- > 0;) {
      const auto last = static_cast<double>(image_.grid.size[axis] - 1);
      const double position = std::clamp(voxel[axis], 0.0, last);
      const double low = std::min(std::floor(position), std::max(last - 1, 0.0));
      const bool is_high = (corner >> axis & 1U) != 0;
      weight *= is_high ? position - low : 1 - (position - low);
      index =
          index * image_.grid.size[axis] + static_cast<std::size_t>(is_high ? std::min(low + 1, last) : low);
    }
    sum += weight * float_samples(image_)[index];
  }
  return sum;
}

}  // namespace tracta::mri
