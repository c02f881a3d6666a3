#include "mri/dti/fit_device.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

#include "base/core/arithmetic.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/device/dialect.h"
#include "base/device/queue.hpp"
#include "base/device/scheduler.hpp"
#include "mri/dwi/voxel_blocks.hpp"

namespace tracta::kernels {
#include "mri/dti/fit.cl"
extern const Program kFitProgram;
}  // namespace tracta::kernels

namespace tracta::mri {

namespace {

/// Copying to and from pinned memory takes the host longer than the bus or the kernel takes, so it gets
/// more workers than overlap alone would need.
constexpr unsigned kMostFitWorkers = 8;

std::size_t in_whole_groups(std::size_t voxels) {
  return divided_upwards(voxels, std::size_t{GROUP_SIZE}) * GROUP_SIZE;
}

/// What is the same for every chunk.
struct FitPlan {
  explicit FitPlan(const FitJob& fit_job) : job(fit_job) {
    const Image& scan = job.scan;
    const bool is_16_bit = scan.type == SampleType::int16 || scan.type == SampleType::uint16;
    // One fused operation in floats then rounds as the CPU's scaling in doubles does.
    const bool scales_in_floats =
        static_cast<float>(scan.slope) == scan.slope && static_cast<float>(scan.intercept) == scan.intercept;
    sends_as_stored = scales_in_floats && (is_16_bit || scan.type == SampleType::float32);
    sends_words = sends_as_stored && is_16_bit;

    const std::uint32_t measured_rounds = job.method == FitMethod::iwls ? 1 : 0;
    settings = {.volumes = static_cast<std::uint32_t>(job.design.rows.size()),
                .sign_bit = scan.type == SampleType::int16 ? 0x8000U : 0U,
                .slope = sends_as_stored ? static_cast<float>(scan.slope) : 1,
                .intercept = sends_as_stored ? static_cast<float>(scan.intercept) : 0,
                .measured_rounds = measured_rounds,
                .weighted_rounds = measured_rounds + reweightings(job.method),
                .max_log_weight = kMaxLog2Weight * std::numbers::ln2_v<float>,
                .min_tensor_pivot = kMinTensorPivot,
                .min_signal_pivot = kMinSignalPivot,
                .min_spread_for_mode = kMinSpreadForMode,
                .inverse_b_scale = static_cast<float>(1 / job.design.b_scale),
                .rows = list_planes()};
    for (std::size_t k = 0; k < job.design.rows.size(); ++k) {
      add_to_design(job.design.rows[k]);
      add_to_design(job.design.pseudo_inverse[k]);
    }
  }

  std::size_t bytes_per_voxel() const {
    return settings.volumes * (sends_words ? sizeof(std::uint16_t) : sizeof(float)) +
           planes.size() * sizeof(float) + 1;
  }

  const FitJob& job;
  /// Otherwise the host turns the samples into floats as it copies them.
  bool sends_as_stored = false;
  bool sends_words = false;
  kernels::FitSettings settings{};
  std::vector<kernels::float4> design;
  /// Where each row of the kernel's output belongs.
  std::vector<float*> planes;

 private:
  kernels::MapRows list_planes() {
    std::array<std::uint32_t, kMapNames.size()> rows{};
    rows.fill(MAP_NOT_WANTED);
    for (const auto& [map, image] : job.planes.images()) {
      rows.at(static_cast<std::size_t>(map)) = static_cast<std::uint32_t>(planes.size());
      for (std::size_t volume = 0; volume < image.volumes; ++volume)
        planes.push_back(job.planes.plane(map, volume));
    }
    return std::bit_cast<kernels::MapRows>(rows);
  }

  void add_to_design(const Unknowns& values) {
    const auto at = [&](std::size_t i) { return static_cast<float>(values[i]); };
    design.insert(design.end(), {{at(0), at(1), at(2), at(3)}, {at(4), at(5), at(6), 0}});
  }
};

template <class Sample>
class FitWorker {
 public:
  FitWorker(Device& device, const FitPlan& plan, std::size_t chunk_voxels)
      : plan_(plan),
        queue_(device),
        design_(queue_.resident<kernels::float4>(plan.design)),
        samples_(device, in_whole_groups(chunk_voxels) * plan.settings.volumes),
        maps_(device, in_whole_groups(chunk_voxels) * plan.planes.size()),
        fitted_(device, in_whole_groups(chunk_voxels)) {}

  std::size_t fit(std::size_t first, std::size_t count) {
    const std::vector<VoxelRun> runs = runs_in_mask(plan_.job.mask, first, count);
    if (runs.empty()) return 0;
    kernels::FitSettings settings = plan_.settings;
    settings.voxels = static_cast<std::uint32_t>(runs.back().column + runs.back().count);
    const std::size_t stride = in_whole_groups(settings.voxels);
    settings.stride = static_cast<std::uint32_t>(stride);

    stage_samples(runs, stride);
    queue_.upload(samples_, stride * settings.volumes);
    queue_.launch(kernel(), stride, samples_.device, design_, settings, maps_.device, fitted_.device);
    queue_.download(maps_, stride * plan_.planes.size());
    queue_.download(fitted_, settings.voxels);
    queue_.finish();

    unpack_results(maps_.host.span().data(), stride, runs, plan_.planes);
    return static_cast<std::size_t>(std::ranges::count(fitted_.host.span().first(settings.voxels), 1));
  }

 private:
  static constexpr auto kernel() {
    if constexpr (std::is_same_v<Sample, float>) {
      return TRACTA_KERNEL(kFitProgram, fit_floats);
    } else {
      return TRACTA_KERNEL(kFitProgram, fit_words);
    }
  }

  void stage_samples(std::span<const VoxelRun> runs, std::size_t stride) {
    const Image& scan = plan_.job.scan;
    const std::vector<std::size_t>& volumes = plan_.job.design.volumes;
    Sample* const rows = samples_.host.span().data();
    if constexpr (std::is_same_v<Sample, float>) {
      if (!plan_.sends_as_stored) return pack_samples(scan, volumes, runs, stride, rows);
    }
    for (std::size_t row = 0; row < volumes.size(); ++row) {
      const Sample* const volume =
          static_cast<const Sample*>(scan.samples.get()) + volumes[row] * scan.grid.voxel_count();
      for (const VoxelRun& run : runs)
        std::copy_n(volume + run.first, run.count, rows + row * stride + run.column);
    }
  }

  const FitPlan& plan_;
  Queue queue_;
  Buffer<kernels::float4> design_;
  Staged<Sample> samples_;
  Staged<float> maps_;
  Staged<std::uint8_t> fitted_;
};

template <class Sample>
FitOutcome share_fit(const FitPlan& plan, const Placement& placement, const FitRange& on_host,
                     const Execution& execution) {
  const std::size_t voxels = plan.job.scan.grid.voxel_count();
  const auto threads_each = static_cast<unsigned>(thread_count(execution) / placement.devices.size());
  ChunkScheduler scheduler(placement,
                           {.items = voxels,
                            .item_multiple = GROUP_SIZE,
                            .bytes_per_item = plan.bytes_per_voxel(),
                            .workers = std::clamp(threads_each, ChunkPlan().workers, kMostFitWorkers)});
  std::vector<std::optional<FitWorker<Sample>>> workers(scheduler.workers());
  Progress progress(execution, "Fitting", voxels);
  std::atomic<std::size_t> fitted = 0;
  parallel_for(scheduler.workers(), scheduler.chunks(), [&](std::size_t chunk, unsigned worker) {
    const std::size_t first = chunk * scheduler.chunk_items();
    const std::size_t count = std::min(scheduler.chunk_items(), voxels - first);
    Device* const device = scheduler.device_for(worker);
    if (device != nullptr && !workers[worker])
      workers[worker].emplace(*device, plan, scheduler.chunk_items());
    fitted += device != nullptr ? workers[worker]->fit(first, count) : on_host(first, count);
    progress.advance(count);
  });
  return {fitted, scheduler.names()};
}

}  // namespace

FitOutcome fit_on_devices(const FitJob& job, const Placement& placement, const FitRange& on_host,
                          const Execution& execution) {
  const FitPlan plan(job);
  return (plan.sends_words ? share_fit<std::uint16_t> : share_fit<float>)(plan, placement, on_host,
                                                                          execution);
}

}  // namespace tracta::mri
