#include "mri/preprocess/series.hpp"

#include <atomic>
#include <cmath>

#include "mri/volume/rows.hpp"

namespace tracta::mri {

std::size_t copy_volumes(const Image& image, std::size_t first, const Volumes& to, const Host& host) {
  constexpr float kLargest = 1e15F;
  const std::size_t area = to.size[0] * to.size[1];
  std::atomic<std::size_t> replaced = 0;
  host.for_each(to.count(), [&](std::size_t volume, unsigned) {
    for (std::size_t z = 0; z < to.size[2]; ++z) {
      float* const slice = &to[volume][z * area];
      read_samples(image, ((first + volume) * to.size[2] + z) * area, {slice, area});
      int count = 0;
#pragma omp simd reduction(+ : count)
      for (std::size_t i = 0; i < area; ++i) count += std::abs(slice[i]) < kLargest ? 0 : 1;
      if (count == 0) continue;
      replaced += count;
      for (std::size_t i = 0; i < area; ++i) slice[i] = std::abs(slice[i]) < kLargest ? slice[i] : 0;
    }
  });
  return replaced;
}

std::vector<float> mean_volume(const Volumes& volumes, std::span<const std::size_t> members, const Host& host) {
  const std::size_t area = volumes.size[0] * volumes.size[1];
  const std::vector weights(members.size(), 1 / static_cast<float>(members.size()));
  std::vector<float> mean(voxels_in(volumes.size));
  host.for_each(volumes.size[2], [&](std::size_t z, unsigned) {
    std::vector<const float*> rows;
    rows.reserve(members.size());
    for (const std::size_t volume : members) rows.push_back(&volumes[volume][z * area]);
    combine_rows(rows, weights, std::span(mean).subspan(z * area, area), host.backend);
  });
  return mean;
}

}  // namespace tracta::mri
