#include "mri/preprocess/correction.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/dwi/shells.hpp"
#include "mri/preprocess/prediction.hpp"

namespace tracta::mri {
namespace {

void fill_unseen(const Series& series, std::span<const std::size_t> members, const Host& host) {
  const std::size_t count = members.size();
  std::vector<float> weights(count * count);
  for (std::size_t pair = 0; pair < weights.size(); ++pair) {
    const double alike =
        likeness(series.gradients[members[pair / count]], series.gradients[members[pair % count]]);
    weights[pair] = static_cast<float>(std::pow(alike, 3) + 1e-6);
  }
  const Volumes volumes = series.volumes();
  const std::size_t area = volumes.size[0] * volumes.size[1];
  host.for_each(volumes.size[2], [&](std::size_t z, unsigned) {
    std::vector<float*> slices;
    std::vector<float> probes(area), values(count), seen(count);
    float* const probe = probes.data();
    const std::size_t length = area;
    for (const std::size_t volume : members) {
      const float* const slice = slices.emplace_back(&volumes[volume][z * area]);
#pragma omp simd
      for (std::size_t i = 0; i < length; ++i) probe[i] += slice[i];
    }
    for (std::size_t i = 0; i < area; ++i) {
      if (!std::isnan(probe[i])) continue;
      for (std::size_t member = 0; member < count; ++member) {
        seen[member] = std::isnan(slices[member][i]) ? 0 : 1;
        values[member] = seen[member] > 0 ? slices[member][i] : 0;
      }
      for (std::size_t member = 0; member < count; ++member) {
        if (seen[member] > 0) continue;
        const float *const weight = &weights[member * count], *const value = values.data(),
                           *const counts = seen.data();
        float sum = 0, total = 0;
#pragma omp simd reduction(+ : sum, total)
        for (std::size_t other = 0; other < count; ++other) {
          sum += weight[other] * value[other];
          total += weight[other] * counts[other];
        }
        slices[member][i] = total > 0 ? sum / total : 0;
      }
    }
  });
}

}  // namespace

void undo_displacements(Series& series, const Displacements& displacements, const Host& host) {
  // A slice holds signal from half a voxel beyond its centre, and what lies just past that is much the same.
  constexpr Vec3 kTolerance{0.75, 0.75, 0.75};
  const Volumes volumes = series.volumes();
  std::vector<bool> is_in_shell(volumes.count());
  const std::vector<Shell> shells = shells_of(series.gradients);
  for (const Shell& shell : shells) {
    for (const std::size_t volume : shell.volumes) is_in_shell[volume] = true;
  }
  Progress progress(host.execution, "Resampling", volumes.count());
  std::vector<Resampler> resamplers(host.threads);
  host.for_each(volumes.count(), [&](std::size_t volume, unsigned worker) {
    const Warp warp = displacements.warp(volume);
    const Vec3 tolerance = is_in_shell[volume] ? kTolerance : Vec3{INFINITY, INFINITY, INFINITY};
    if (warp.affine != Affine{} || !displacements.field.empty())
      resamplers[worker]({volumes[volume], volumes.size, displacements.view, tolerance}, warp,
                         displacements.field, volumes[volume], host.alone());
    const Mat3& turn = displacements.poses[volume].rigid.linear;
    Gradient& gradient = series.gradients[volume];
    gradient.direction = transposed(turn) * gradient.direction;
    gradient.cross_terms = transposed(turn) * gradient.cross_terms * turn;
    progress.advance(1);
  });
  for (const Shell& shell : shells) fill_unseen(series, shell.volumes, host);
}

}  // namespace tracta::mri
