#include <algorithm>
#include <atomic>

#include "core/masks.hpp"
#include "core/progress.hpp"
#include "core/regions.hpp"
#include "core/threads.hpp"
#include "device/host_form.hpp"
#include "dti/fit_forms.hpp"

namespace tracta {
namespace {

std::size_t fit_on_host(const FitJob& job, HostForm form, const Execution& execution) {
  constexpr std::size_t kChunkVoxels = 16384;
  const std::size_t voxels = job.scan.grid.voxel_count();
  Progress progress(execution, "Fitting", voxels);
  std::atomic<std::size_t> fitted = 0;
  parallel_for(thread_count(execution), (voxels + kChunkVoxels - 1) / kChunkVoxels,
               [&](std::size_t chunk, unsigned) {
                 const std::size_t first = chunk * kChunkVoxels;
                 const std::size_t count = std::min(kChunkVoxels, voxels - first);
                 fitted += (form == HostForm::simd ? fit_simd : fit_reference)(job, first, count);
                 progress.advance(count);
               });
  return fitted;
}

}  // namespace

FitResult fit_tensors(const Dwi& dwi, const FitOptions& options, const Execution& execution) {
  const HostForm form = choose_host_form(execution);
  validate_dwi(dwi);
  const Grid& grid = dwi.image.grid;
  const Design design = make_design(dwi.gradients, options.max_b);
  const Mask mask = options.mask ? rasterised(options.mask, grid) : Mask{};
  const MapPlanes planes(grid, options.maps);
  const FitJob job{dwi.image, design, options.method, options.mask ? mask.inside.data() : nullptr, planes};

  const std::size_t fitted = fit_on_host(job, form, execution);
  return {.maps = planes.images(),
          .volumes_used = design.volumes.size(),
          .voxels_fitted = fitted,
          .voxels_unfit = (options.mask ? count_inside(mask) : grid.voxel_count()) - fitted,
          .device = std::string(device_name(form))};
}

}  // namespace tracta
