#include "mri/tracking/field.hpp"

#include <algorithm>
#include <array>

#include "base/core/arithmetic.hpp"
#include "base/core/memory.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/math/algebra.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {

Field make_field(const Image& image, const Execution& execution) {
  constexpr std::size_t kRun = 1024;
  const std::size_t width = image.volumes <= kVectorCellFloats ? kVectorCellFloats : kTensorCellFloats;
  const std::size_t voxels = image.grid.voxel_count();
  const auto cells = allocate_zeroed<float>(voxels * width);
  parallel_for(thread_count(execution), divided_upwards(voxels, kRun), [&](std::size_t run, unsigned) {
    throw_if_cancelled(execution);
    const std::size_t count = std::min(kRun, voxels - run * kRun);
    std::array<std::array<float, kRun>, kTensorCellFloats> planes;
    std::array<float, kRun> magnitudes{};
    for (std::size_t volume = 0; volume < image.volumes; ++volume) {
      read_samples(image, volume * voxels + run * kRun, std::span(planes[volume]).first(count));
#pragma omp simd
      for (std::size_t i = 0; i < count; ++i) magnitudes[i] += std::abs(planes[volume][i]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      if (magnitudes[i] == 0 || !std::isfinite(magnitudes[i])) continue;
      float* const cell = cells.get() + (run * kRun + i) * width;
      for (std::size_t volume = 0; volume < image.volumes; ++volume) cell[volume] = planes[volume][i];
    }
  });
  return {image.grid, inverse(image.grid.voxel_to_world), width, cells};
}

}  // namespace tracta::mri
