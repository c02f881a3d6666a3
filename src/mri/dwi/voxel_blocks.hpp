// Runs a model of single voxels over an image. The model gives its inputs, its outputs and a solver; masks,
// packing, threads, progress and cancellation are dealt with here.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "mri/volume/samples.hpp"
#include "tracta/execution.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// Neighbouring voxels of a mask, which lie packed end to end from `column`.
struct VoxelRun {
  std::size_t first;
  std::size_t count;
  std::size_t column;
};

/// Of the `count` voxels from `first`. A null mask holds them all.
std::vector<VoxelRun> runs_in_mask(const std::uint8_t* mask, std::size_t first, std::size_t count);

/// The scaled samples of these volumes, a row each, `stride` floats apart.
void pack_samples(const Image& image, std::span<const std::size_t> volumes, std::span<const VoxelRun> runs,
                  std::size_t stride, float* rows);
/// The reverse, into one plane of voxels for each row. A null plane is passed over.
void unpack_results(const float* rows, std::size_t stride, std::span<const VoxelRun> runs,
                    std::span<float* const> planes);

/// Has the threads call `work` with each stretch of `size` items, among `items` in all.
void for_each_stretch(std::size_t items, std::size_t size, unsigned threads,
                      const std::function<void(std::size_t first, std::size_t count, unsigned worker)>& work);

/// Some voxels of the mask side by side, with a row for each input and each output, as lanes and kernels
/// want them. Rows are aligned, and have room for a whole vector of 16 past the last voxel.
struct VoxelBlock {
  const float* input(std::size_t row) const { return inputs + row * stride; }
  float* output(std::size_t row) const { return outputs + row * stride; }

  std::size_t voxels;
  std::size_t stride;
  /// As they are stored, and so perhaps not finite. Past the last voxel they are 0.
  const float* inputs;
  /// 0 until the solver writes them.
  float* outputs;
};

/// Returns how many voxels it solved. A voxel's result must depend on its own inputs alone.
using BlockSolver = std::function<std::size_t(const VoxelBlock&)>;

struct VoxelModel {
  /// For the progress bar.
  std::string_view stage;
  /// The image's volume for each input.
  std::vector<std::size_t> volumes;
  /// A volume on the image's grid for each output, or null for one that is not wanted.
  std::vector<float*> planes;
  /// Called once by each thread, so a solver may keep scratch memory.
  std::function<BlockSolver()> make_solver;
  /// Fewer suit a slow model.
  std::size_t block_voxels = 512;
};

std::vector<float*> planes_of(const FloatImage& image);
/// 0, 1, and so on.
std::vector<std::size_t> every_volume(const Image& image);

/// `mask` is on the image's grid, or null for every voxel. Returns how many voxels were solved.
std::size_t run_model(const VoxelModel& model, const Image& image, const Mask* mask,
                      const Execution& execution);

}  // namespace tracta::mri
