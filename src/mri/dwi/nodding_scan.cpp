#include "mri/dwi/nodding_scan.hpp"

#include <algorithm>

#include "base/core/memory.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "mri/dwi/phantom_head.hpp"

namespace tracta::mri {
namespace {

/// The head goes through few poses, since each costs a pass over its anatomy.
constexpr std::size_t kNodSteps = 4;
constexpr double kDeepestNod = 2 * kPhantomDegree;
constexpr Vec3 kNodPivot{0, -20, -60};

/// The chin sinks a step with every third volume, and rises again.
std::size_t nod_step_of(std::size_t volume) {
  const std::size_t phase = volume / 3 % (2 * kNodSteps);
  return std::min(phase, 2 * kNodSteps - phase);
}

Affine nod_at_step(std::size_t step) {
  const double angle = kDeepestNod * static_cast<double>(step) / kNodSteps;
  const Mat3 turn{{{1, 0, 0}, {0, std::cos(angle), std::sin(angle)}, {0, -std::sin(angle), std::cos(angle)}}};
  return {turn, kNodPivot - turn * kNodPivot};
}

/// It stays with the scanner, and favours the back and the top of the head.
double coil_shading_at(const Vec3& world) { return 1 + (world[2] - world[1]) / 900; }

}  // namespace

Affine nod_in_volume(std::size_t volume) { return nod_at_step(nod_step_of(volume)); }

Dwi make_nodding_scan(std::uint64_t noise_seed, const Execution& execution) {
  constexpr double kSide = kPhantomHeadVoxelMm;
  const Grid grid{{54, 66, 46}, {{{{-kSide, 0, 0}, {0, kSide, 0}, {0, 0, kSide}}}, {79.5, -96.5, -67.5}}};
  const std::vector<Gradient> gradients = phantom_gradients();
  const std::size_t voxels = grid.voxel_count(), slice_voxels = grid.size[0] * grid.size[1];
  const auto samples = allocate_zeroed<std::int16_t>(voxels * gradients.size());
  const std::size_t parts = (kNodSteps + 1) * grid.size[2];
  Progress progress(execution, "Making the phantom", parts);
  parallel_for(thread_count(execution), parts, [&](std::size_t part, unsigned) {
    const std::size_t step = part / grid.size[2], slice = part % grid.size[2];
    const Affine to_head = inverse(nod_at_step(step));
    std::vector<std::pair<std::size_t, Gradient>> felt;
    for (std::size_t volume = 0; volume < gradients.size(); ++volume) {
      if (nod_step_of(volume) == step)
        felt.emplace_back(volume,
                          Gradient{to_head.linear * gradients[volume].direction, gradients[volume].b});
    }
    std::vector<PhantomTissue> tissues;
    for (std::size_t voxel = slice * slice_voxels; voxel < (slice + 1) * slice_voxels; ++voxel) {
      const Vec3 world = grid.voxel_to_world * voxel_coordinates(grid, voxel);
      head_tissues_at(to_head * world, tissues);
      for (const auto& [volume, gradient] : felt) {
        double signal = 0;
        for (const PhantomTissue& tissue : tissues) signal += tissue.signal_under(gradient);
        const std::size_t sample = volume * voxels + voxel;
        samples.get()[sample] = noisy_phantom_sample(signal * coil_shading_at(world), noise_seed, sample);
      }
    }
    progress.advance(1);
  });
  return {{grid, gradients.size(), SampleType::int16, samples}, gradients};
}

}  // namespace tracta::mri
