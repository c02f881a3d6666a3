#include <algorithm>
#include <atomic>

#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/device/placement.hpp"
#include "mri/dti/fit_backends.hpp"
#include "mri/dti/fit_device.hpp"
#include "mri/dti/options.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/dwi/voxel_blocks.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/regions.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kHostChunkVoxels = 16384;

/// `done` hears of each part's size.
std::size_t fit_on_host(const FitJob& job, CpuBackend backend, std::size_t first, std::size_t count,
                        unsigned threads, const std::function<void(std::size_t)>& done) {
  std::atomic<std::size_t> fitted = 0;
  for_each_stretch(count, kHostChunkVoxels, threads, [&](std::size_t start, std::size_t size, unsigned) {
    fitted += (backend == CpuBackend::simd ? fit_simd : fit_reference)(job, first + start, size);
    done(size);
  });
  return fitted;
}

FitOutcome fit_placed(const FitJob& job, const Placement& placement, const Execution& execution) {
  const unsigned threads = thread_count(execution);
  if (!placement.devices.empty()) {
    const auto on_host = [&](std::size_t first, std::size_t count) {
      return fit_on_host(job, CpuBackend::simd, first, count, threads, [](std::size_t) {});
    };
    return fit_on_devices(job, placement, on_host, execution);
  }
  const std::size_t voxels = job.scan.grid.voxel_count();
  Progress progress(execution, "Fitting", voxels);
  return {fit_on_host(job, *placement.host, 0, voxels, threads,
                      [&](std::size_t size) { progress.advance(size); }),
          placement.names().front()};
}

/// What `auto` expects of one core.
double fit_core_seconds(FitMethod method, std::size_t samples) {
  return static_cast<double>(samples) * (method == FitMethod::ols   ? 1.5e-9
                                         : method == FitMethod::wls ? 4e-9
                                                                    : 8e-9);
}

}  // namespace

}  // namespace tracta::mri

namespace tracta {

FitResult fit_tensors(const Dwi& dwi, const FitOptions& options, const Execution& execution) {
  mri::validate_dwi(dwi);
  check_options(mri::fit_option_table(), options);
  const Grid& grid = dwi.image.grid;
  const mri::Design design = mri::make_design(dwi.gradients, mri::b_limit(dwi.gradients, options.max_b));
  const Mask mask = options.mask ? mri::rasterised(options.mask, grid) : Mask{};
  const std::size_t wanted = options.mask ? mri::count_inside(mask) : grid.voxel_count();

  FitResult result;
  run_placed(execution, mri::fit_core_seconds(options.method, wanted * design.rows.size()),
             [&](const Placement& placement) {
               const mri::MapPlanes planes(grid, options.maps);
               const mri::FitJob job{dwi.image, design, options.method,
                                     options.mask ? mask.inside.data() : nullptr, planes};
               const mri::FitOutcome outcome = mri::fit_placed(job, placement, execution);
               result = {.maps = planes.images(),
                         .volumes_used = design.volumes.size(),
                         .voxels_fitted = outcome.voxels_fitted,
                         .voxels_unfit = wanted - outcome.voxels_fitted,
                         .device = outcome.device};
             });
  return result;
}

}  // namespace tracta
