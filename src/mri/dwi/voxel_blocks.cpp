#include "mri/dwi/voxel_blocks.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "base/core/arithmetic.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/math/aligned_floats.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

/// Those of the `count` packed voxels from `first`, with their columns counted from there.
std::vector<VoxelRun> runs_of_block(std::span<const VoxelRun> runs, std::size_t first, std::size_t count) {
  std::vector<VoxelRun> block;
  auto run = std::ranges::upper_bound(runs, first, {}, &VoxelRun::column) - 1;
  for (std::size_t column = 0; column < count; ++run) {
    const std::size_t skipped = first + column - run->column;
    block.push_back({run->first + skipped, std::min(run->count - skipped, count - column), column});
    column += block.back().count;
  }
  return block;
}

struct BlockWorker {
  BlockSolver solve;
  AlignedFloats inputs;
  AlignedFloats outputs;
};

}  // namespace

std::vector<VoxelRun> runs_in_mask(const std::uint8_t* mask, std::size_t first, std::size_t count) {
  if (mask == nullptr) return {{first, count, 0}};
  std::vector<VoxelRun> runs;
  const std::uint8_t* const end = mask + first + count;
  std::size_t column = 0;
  for (const std::uint8_t* at = mask + first; (at = std::find_if(at, end, std::identity())) != end;) {
    const auto length = static_cast<std::size_t>(std::find(at, end, 0) - at);
    runs.push_back({static_cast<std::size_t>(at - mask), length, column});
    at += length;
    column += length;
  }
  return runs;
}

void pack_samples(const Image& image, std::span<const std::size_t> volumes, std::span<const VoxelRun> runs,
                  std::size_t stride, float* rows) {
  for (std::size_t row = 0; row < volumes.size(); ++row) {
    const std::size_t volume_start = volumes[row] * image.grid.voxel_count();
    for (const VoxelRun& run : runs)
      read_samples(image, volume_start + run.first, std::span(rows + row * stride + run.column, run.count));
  }
}

void unpack_results(const float* rows, std::size_t stride, std::span<const VoxelRun> runs,
                    std::span<float* const> planes) {
  for (std::size_t row = 0; row < planes.size(); ++row) {
    if (planes[row] == nullptr) continue;
    for (const VoxelRun& run : runs)
      std::copy_n(rows + row * stride + run.column, run.count, planes[row] + run.first);
  }
}

void for_each_stretch(
    std::size_t items, std::size_t size, unsigned threads,
    const std::function<void(std::size_t first, std::size_t count, unsigned worker)>& work) {
  // Successive stretches lie far apart. Threads that first touched one huge page of a map together would each
  // clear it.
  const std::size_t apart = (items / size + threads) / threads;
  parallel_for(threads, apart * threads, [&](std::size_t turn, unsigned worker) {
    const std::size_t first = (turn % threads * apart + turn / threads) * size;
    if (first < items) work(first, std::min(size, items - first), worker);
  });
}

std::vector<float*> planes_of(const FloatImage& image) {
  std::vector<float*> planes(image.image.volumes);
  for (std::size_t volume = 0; volume < planes.size(); ++volume) planes[volume] = image.volume(volume).data();
  return planes;
}

std::vector<std::size_t> every_volume(const Image& image) {
  std::vector<std::size_t> volumes(image.volumes);
  std::iota(volumes.begin(), volumes.end(), std::size_t{0});
  return volumes;
}

std::size_t run_model(const VoxelModel& model, const Image& image, const Mask* mask,
                      const Execution& execution) {
  constexpr std::size_t kWidestVector = 16;
  const std::vector<VoxelRun> runs =
      runs_in_mask(mask != nullptr ? mask->inside.data() : nullptr, 0, image.grid.voxel_count());
  if (runs.empty()) return 0;
  const std::size_t voxels = runs.back().column + runs.back().count;
  // An odd number of cache lines, so that a voxel's rows fall in different sets of the cache.
  const std::size_t stride = ((divided_upwards(model.block_voxels, kWidestVector) + 1) | 1U) * kWidestVector;
  const auto threads = static_cast<unsigned>(
      std::min<std::size_t>(thread_count(execution), divided_upwards(voxels, model.block_voxels)));
  std::vector<BlockWorker> workers(threads);
  Progress progress(execution, model.stage, voxels);
  std::atomic<std::size_t> solved = 0;
  for_each_stretch(voxels, model.block_voxels, threads,
                   [&](std::size_t first, std::size_t count, unsigned id) {
                     BlockWorker& worker = workers[id];
                     if (!worker.solve) {
                       worker = {model.make_solver(), AlignedFloats(model.volumes.size() * stride),
                                 AlignedFloats(model.planes.size() * stride)};
                     }
                     const std::vector<VoxelRun> block = runs_of_block(runs, first, count);
                     if (count < model.block_voxels)
                       std::fill_n(worker.inputs.data(), model.volumes.size() * stride, 0.0F);
                     pack_samples(image, model.volumes, block, stride, worker.inputs.data());
                     std::fill_n(worker.outputs.data(), model.planes.size() * stride, 0.0F);
                     solved += worker.solve({count, stride, worker.inputs.data(), worker.outputs.data()});
                     unpack_results(worker.outputs.data(), stride, block, model.planes);
                     progress.advance(count);
                   });
  return solved;
}

}  // namespace tracta::mri
