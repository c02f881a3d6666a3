#include "mri/preprocess/unring.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "base/core/arithmetic.hpp"

namespace tracta::mri {

double unring_share(double kx, double ky) {
  const double along_x = 1 + std::cos(2 * std::numbers::pi * kx),
               along_y = 1 + std::cos(2 * std::numbers::pi * ky);
  return along_x + along_y > 1e-12 ? along_y / (along_x + along_y) : 0;
}

void unring(const Volumes& volumes, std::size_t slice_axis, const Host& host) {
  const Size& size = volumes.size;
  const Size stride = strides_of(size);
  const std::size_t x = slice_axis == 0 ? 1 : 0, y = slice_axis == 2 ? 1 : 2;
  const SliceLayout layout{{size[x], size[y]}, {stride[x], stride[y]}};
  std::vector<float*> slices;
  for (std::size_t volume = 0; volume < volumes.count(); ++volume) {
    for (std::size_t slice = 0; slice < size[slice_axis]; ++slice)
      slices.push_back(&volumes[volume][slice * stride[slice_axis]]);
  }

  const auto make = host.backend == CpuBackend::simd ? simd_unringer : reference_unringer;
  std::vector<std::unique_ptr<SliceUnringer>> unringers(host.threads);
  unringers[0] = make(layout);
  const std::size_t at_once = unringers[0]->slices_at_once();
  Progress progress(host.execution, "Unringing", slices.size());
  host.for_each(divided_upwards(slices.size(), at_once), [&](std::size_t item, unsigned worker) {
    if (!unringers[worker]) unringers[worker] = make(layout);
    const std::size_t count = std::min(at_once, slices.size() - item * at_once);
    unringers[worker]->unring_slices(std::span(slices).subspan(item * at_once, count));
    progress.advance(count);
  });
}

}  // namespace tracta::mri
