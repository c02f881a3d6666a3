#include "mri/preprocess/series.hpp"

#include <algorithm>
#include <cmath>

#include "mri/volume/rows.hpp"

namespace tracta::mri {

void Series::keep_first(std::size_t count) {
  samples.image.volumes = count;
  samples.values = samples.values.first(count * grid().voxel_count());
  gradients.resize(count);
  acquisition.phase_encodings.resize(std::min(count, acquisition.phase_encodings.size()));
}

std::size_t copy_volume(const Image& image, std::size_t volume, std::span<float> to) {
  constexpr float kLargest = 1e15F;
  const std::size_t area = image.grid.size[0] * image.grid.size[1];
  std::size_t replaced = 0;
  for (std::size_t first = 0; first < to.size(); first += area) {
    float* const slice = &to[first];
    read_samples(image, volume * to.size() + first, {slice, area});
    int count = 0;
#pragma omp simd reduction(+ : count)
    for (std::size_t i = 0; i < area; ++i) count += std::abs(slice[i]) < kLargest ? 0 : 1;
    replaced += count;
    for (std::size_t i = 0; i < area && count > 0; ++i)
      slice[i] = std::abs(slice[i]) < kLargest ? slice[i] : 0;
  }
  return replaced;
}

Image image_of(const Grid& grid, std::span<const float> values) {
  const FloatImage image(grid, 1);
  std::ranges::copy(values, image.values.begin());
  return image.image;
}

void multiply_volumes(const Volumes& volumes, std::span<const float> factors, const Host& host) {
  host.for_each(volumes.count(), [&](std::size_t volume, unsigned) {
    float* const value = volumes[volume].data();
    const float* const factor = factors.data();
    const std::size_t count = factors.size();
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) value[i] *= factor[i];
  });
}

std::vector<float> mean_volume(const Volumes& volumes, const Host& host) {
  const std::size_t area = volumes.size[0] * volumes.size[1];
  const std::vector weights(volumes.count(), 1 / static_cast<float>(volumes.count()));
  std::vector<float> mean(voxels_in(volumes.size));
  host.for_each(volumes.size[2], [&](std::size_t z, unsigned) {
    std::vector<const float*> rows;
    rows.reserve(volumes.count());
    for (std::size_t volume = 0; volume < volumes.count(); ++volume)
      rows.push_back(&volumes[volume][z * area]);
    combine_rows(rows, weights, std::span(mean).subspan(z * area, area), host.backend);
  });
  return mean;
}

}  // namespace tracta::mri
