#include "mri/preprocess/blurred_volumes.hpp"

#include <algorithm>

#include "base/core/arithmetic.hpp"
#include "base/core/memory.hpp"
#include "base/math/algebra.hpp"

namespace tracta::mri {

BlurredVolumes::BlurredVolumes(const Series& series, std::span<const std::size_t> members,
                               const VoxelBox& view, double blur_mm, const Host& host) {
  constexpr double kLeastBlurVoxels = 0.6;
  const Grid& grid = series.grid();
  const Vec3 sides = voxel_size(grid);
  Source shape{};
  Size step{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    // A blur of one voxel leaves next to nothing that every second voxel would miss.
    step[axis] = blur_mm > 0.95 * sides[axis] && view.length(axis) > 2 ? 2 : 1;
    shape.spacing[axis] = static_cast<double>(step[axis]);
    shape.size[axis] = divided_upwards(grid.size[axis], step[axis]);
    shape.view.first[axis] = divided_upwards(view.first[axis], step[axis]);
    shape.view.end[axis] = divided_upwards(view.end[axis], step[axis]);
    shape.tolerance[axis] = -blur_mm / sides[axis] / shape.spacing[axis];
  }
  sources_.assign(members.size(), shape);
  if (blur_mm < kLeastBlurVoxels * std::ranges::min(sides)) {
    for (std::size_t member = 0; member < members.size(); ++member)
      sources_[member].values = series.volumes()[members[member]];
    return;
  }

  const std::size_t voxels = voxels_in(shape.size);
  samples_ = allocate_zeroed<float>(members.size() * voxels);
  const Taps taps = gaussian_taps(grid, blur_mm);
  std::vector<std::vector<float>> wholes(host.threads);
  host.for_each(members.size(), [&](std::size_t member, unsigned worker) {
    std::vector<float>& whole = wholes[worker];
    whole.resize(grid.voxel_count());
    filter_volume(series.volumes()[members[member]], whole, grid.size, taps, host.alone());
    float* to = &samples_[member * voxels];
    sources_[member].values = {to, voxels};
    for (std::size_t z = 0; z < grid.size[2]; z += step[2]) {
      for (std::size_t y = 0; y < grid.size[1]; y += step[1]) {
        const float* const row = &whole[(z * grid.size[1] + y) * grid.size[0]];
        for (std::size_t x = 0; x < grid.size[0]; x += step[0]) *to++ = row[x];
      }
    }
  });
}

}  // namespace tracta::mri
