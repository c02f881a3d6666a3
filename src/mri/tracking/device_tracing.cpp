#include "mri/tracking/device_tracing.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/core/threads.hpp"
#include "base/device/queue.hpp"
#include "base/device/scheduler.hpp"

namespace tracta::mri {
namespace {

using kernels::Triple;
static_assert(sizeof(Triple) == sizeof(Point));

/// About twice the threads that a large GPU runs at once, so that they have more seeds to go on to.
constexpr std::uint64_t kDeviceChunkSeeds = 1 << 17;
/// Packed points come down in windows of this many, so that little memory need be pinned.
constexpr std::size_t kWindowPoints = 1 << 19;

/// What one job's workers on a device share.
struct JobBuffers {
  JobBuffers(Queue& queue, const Seeder& seeder, const PackedRegions& packed)
      : seed_voxels(queue.resident<std::uint32_t>(seeder.voxels)),
        regions(queue.resident<kernels::RegionShape>(packed.shapes)),
        region_masks(queue.resident<std::uint8_t>(packed.mask_bytes)) {}

  Buffer<std::uint32_t> seed_voxels;
  Buffer<kernels::RegionShape> regions;
  Buffer<std::uint8_t> region_masks;
};

std::size_t bytes_per_seed(const kernels::TraceSettings& settings) {
  return (settings.max_steps + 1) * sizeof(kernels::float4) + sizeof(Triple) + sizeof(kernels::Extent) +
         sizeof(std::uint32_t);
}

class TraceWorker {
 public:
  TraceWorker(Device& device, const DeviceTraceJob& task, JobBuffers shared, std::size_t chunk_seeds)
      : task_(task),
        field_(task.fields.at(&device)),
        shared_(std::move(shared)),
        ring_size_(task.settings.max_steps + 1),
        queue_(device),
        seeds_(device, chunk_seeds),
        next_seed_(device, 1),
        rings_(device, chunk_seeds * ring_size_),
        extents_(device, chunk_seeds),
        starts_(device, chunk_seeds),
        windows_{{{device, std::min(kWindowPoints, rings_.size())},
                  {device, std::min(kWindowPoints, rings_.size())}}} {
    next_seed_.host.span()[0] = 0;
  }

  void trace(SeedChunk& chunk) {
    const auto seeds = static_cast<std::uint32_t>(chunk.count);
    place_seeds(task_.job.first_seed + chunk.first, seeds);
    grow_fibres(seeds);
    list_fibres(chunk);
    fetch_points(seeds, chunk.fibres.points);
  }

 private:
  void place_seeds(std::uint64_t first, std::uint32_t seeds) {
    const Seeder& seeder = task_.job.seeder;
    if (seeder.kind == Seeder::Kind::points) {
      std::memcpy(seeds_.host.span().data(), &seeder.points[first], seeds * sizeof(Point));
      queue_.upload(seeds_, seeds);
      return;
    }
    kernels::SeedSettings settings = seed_settings(seeder);
    settings.first_index = first;
    settings.seeds = seeds;
    queue_.launch(TRACTA_KERNEL(kTraceProgram, draw_seeds), seeds, shared_.seed_voxels, settings,
                  seeds_.device);
  }

  void grow_fibres(std::uint32_t seeds) {
    kernels::TraceSettings settings = task_.settings;
    settings.seeds = seeds;
    queue_.upload(next_seed_, 1);
    // Groups that find no room until the others end find no seed left either, and cost next to nothing.
    queue_.launch(task_.kernel, std::min<std::size_t>(seeds, queue_.device().info().threads), field_.cells,
                  field_.mask, seeds_.device, settings, next_seed_.device, rings_, extents_.device);
    if (const auto regions = static_cast<std::uint32_t>(shared_.regions.size()); regions > 0) {
      queue_.launch(TRACTA_KERNEL(kTraceProgram, apply_regions), seeds, shared_.regions, regions,
                    shared_.region_masks, rings_, ring_size_, seeds, extents_.device);
    }
    queue_.download(extents_, seeds);
    queue_.finish();
  }

  /// The batch needs the offsets anyway, so the host sums the lengths.
  void list_fibres(SeedChunk& chunk) {
    std::vector<std::size_t>& offsets = chunk.fibres.offsets;
    offsets.assign(1, 0);
    chunk.seed_of_fibre.clear();
    for (std::uint32_t seed = 0; seed < chunk.count; ++seed) {
      starts_.host.span()[seed] = static_cast<std::uint32_t>(offsets.back());
      const std::uint32_t points = extents_.host.span()[seed].points;
      if (points > ring_size_) {
        throw DeviceError(queue_.device().info().label(),
                          "it returned a fibre longer than the longest allowed", kCureForFault);
      }
      if (points == 0) continue;
      offsets.push_back(offsets.back() + points);
      chunk.seed_of_fibre.push_back(seed);
    }
    chunk.fibres.points.resize(offsets.back());
  }

  /// While the host copies one window out, the device packs and sends the next.
  void fetch_points(std::uint32_t seeds, std::span<Point> points) {
    if (points.empty()) return;
    queue_.upload(starts_, seeds);
    const std::size_t size = windows_[0].host.size();
    const auto part = [&](std::size_t first) {
      return points.subspan(first, std::min(size, points.size() - first));
    };
    std::unique_ptr<Event> next = request_window(seeds, 0, part(0).size(), windows_[0]);
    for (std::size_t first = 0, turn = 0; first < points.size(); first += size, turn ^= 1) {
      const std::unique_ptr<Event> arrived = std::move(next);
      if (first + size < points.size())
        next = request_window(seeds, first + size, part(first + size).size(), windows_[turn ^ 1]);
      arrived->wait();
      std::memcpy(part(first).data(), windows_[turn].host.span().data(), part(first).size_bytes());
    }
  }

  std::unique_ptr<Event> request_window(std::uint32_t seeds, std::size_t first, std::size_t count,
                                        const Staged<Triple>& into) {
    const std::span<const std::uint32_t> starts = starts_.host.span().first(seeds);
    const auto from = std::ranges::upper_bound(starts, first) - 1;
    const auto to = std::ranges::lower_bound(starts, first + count);
    const kernels::PackWindow window{static_cast<std::uint32_t>(from - starts.begin()),
                                     static_cast<std::uint32_t>(to - from), static_cast<std::uint32_t>(first),
                                     static_cast<std::uint32_t>(count)};
    queue_.launch(TRACTA_KERNEL(kTraceProgram, pack_fibres), std::size_t{window.seeds} * THREADS_PER_FIBRE,
                  rings_, ring_size_, extents_.device, starts_.device, window, into.device);
    queue_.download(into, count);
    return queue_.mark();
  }

  const DeviceTraceJob& task_;
  const DeviceField& field_;
  JobBuffers shared_;
  std::uint32_t ring_size_;
  Queue queue_;
  Staged<Triple> seeds_;
  Staged<std::uint32_t> next_seed_;
  Buffer<kernels::float4> rings_;
  Staged<kernels::Extent> extents_;
  Staged<std::uint32_t> starts_;
  std::array<Staged<Triple>, 2> windows_;
};

}  // namespace

DeviceField upload_field(Device& device, const Field& field, const Mask* mask) {
  Queue queue(device);
  const std::span cells(reinterpret_cast<const kernels::float4*>(field.cells.get()),
                        field.grid.voxel_count() * field.cell_floats / 4);
  return {queue.resident(cells),
          queue.resident(mask != nullptr ? std::span(mask->inside) : std::span<const std::uint8_t>())};
}

void trace_on_devices(const DeviceTraceJob& task, const Placement& placement, const FibreSink& sink,
                      const Execution& execution, TrackSummary& summary) {
  const TraceJob& job = task.job;
  const PackedRegions regions = pack_regions(job.include, job.exclude);
  std::map<const Device*, JobBuffers> shared;
  for (const std::shared_ptr<Device>& device : placement.devices) {
    Queue queue(*device);
    shared.try_emplace(device.get(), queue, job.seeder, regions);
  }

  ChunkScheduler scheduler(placement, {.items = job.seeds - summary.seeds,
                                       .items_per_chunk = kDeviceChunkSeeds,
                                       .bytes_per_item = bytes_per_seed(task.settings)});
  std::vector<std::optional<TraceWorker>> workers(scheduler.workers());
  const auto compute = [&](SeedChunk& chunk, unsigned worker) {
    Device* const device = scheduler.device_for(worker);
    if (device == nullptr) return trace_large_chunk_on_host(job, task.on_host, chunk, execution);
    if (!workers[worker]) workers[worker].emplace(*device, task, shared.at(device), scheduler.chunk_items());
    workers[worker]->trace(chunk);
  };
  stream_fibres(job, scheduler.workers(), scheduler.chunk_items(), compute, sink, execution, summary);
  summary.device = scheduler.names();
}

}  // namespace tracta::mri
