#include "mri/preprocess/survey.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/dwi/shells.hpp"
#include "mri/preprocess/motion.hpp"
#include "mri/preprocess/noise_map.hpp"
#include "mri/volume/brain_size.hpp"
#include "mri/volume/lattice.hpp"
#include "mri/volume/masks.hpp"

namespace tracta::mri {
namespace {

/// Those volumes of the view, with blocks of `factor` voxels averaged.
Series binned_series(const Dwi& dwi, std::span<const std::size_t> volumes, const VoxelBox& view,
                     const Size& factor, const Host& host) {
  const Grid& grid = dwi.image.grid;
  Grid binned;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    binned.size[axis] = view.length(axis) / factor[axis];
    binned.voxel_to_world.linear[axis][axis] = static_cast<double>(factor[axis]);
    binned.voxel_to_world.offset[axis] =
        static_cast<double>(view.first[axis]) + static_cast<double>(factor[axis] - 1) / 2;
  }
  binned.voxel_to_world = grid.voxel_to_world * binned.voxel_to_world;
  Series series{{binned, volumes.size()}, {}, {.slice_axis = dwi.acquisition.slice_axis}};
  for (const std::size_t volume : volumes) {
    series.gradients.push_back(dwi.gradients[volume]);
    if (!dwi.acquisition.phase_encodings.empty())
      series.acquisition.phase_encodings.push_back(dwi.acquisition.phase_encodings[volume]);
  }
  // A sidecar that has the phase across the slices is of the scan before it was turned.
  if (std::ranges::count(series.acquisition.phase_encodings, series.acquisition.slice_axis,
                         &PhaseEncoding::axis) > 0)
    series.acquisition.phase_encodings.clear();
  std::vector<std::vector<float>> wholes(host.threads);
  host.for_each(volumes.size(), [&](std::size_t member, unsigned worker) {
    std::vector<float>& whole = wholes[worker];
    whole.resize(grid.voxel_count());
    copy_volume(dwi.image, volumes[member], whole);
    const float share = 1 / static_cast<float>(voxels_in(factor));
    for (std::size_t z = 0; z < binned.size[2] * factor[2]; ++z) {
      for (std::size_t y = 0; y < binned.size[1] * factor[1]; ++y) {
        const float* const from =
            &whole[((view.first[2] + z) * grid.size[1] + view.first[1] + y) * grid.size[0] + view.first[0]];
        float* const to =
            &series.samples.volume(member)[(z / factor[2] * binned.size[1] + y / factor[1]) * binned.size[0]];
        for (std::size_t part = 0, step = factor[0], width = binned.size[0]; part < step; ++part) {
          for (std::size_t x = 0; x < width; ++x) to[x] += share * from[x * step + part];
        }
      }
    }
  });
  return series;
}

/// Eddy currents also shift a whole volume along the phase axis, as the head can. They get the part of those
/// shifts that goes with the gradient, where that is nearly all of them. Their mean stays the head's: from
/// directions that all point one way, no more can be told.
void part_eddy_shifts(MotionRecord& record, const Displacements& displacements,
                      std::span<const Gradient> gradients, const Shell& shell) {
  constexpr std::size_t kLeastVolumes = 18;
  constexpr double kLeastExplainedShare = 0.85;
  const std::size_t count = shell.volumes.size();
  if (shell.b == 0 || count < kLeastVolumes) return;
  const Vec3 direction = displacements.frame.phase_direction(displacements.encodings[shell.volumes[0]].axis);
  const Matrix design = eddy_design(gradients, shell.volumes, displacements);
  Matrix shifts(count, 1);
  for (std::size_t member = 0; member < count; ++member)
    shifts(member, 0) = dot(record.volumes[shell.volumes[member]]->shift, direction);
  const Matrix explained = design * fit_eddy_design(design, shifts);
  const double mean =
      std::accumulate(shifts.values().begin(), shifts.values().end(), 0.0) / static_cast<double>(count);
  double total = 0, left = 0, trend = 0;
  for (std::size_t member = 0; member < count; ++member) {
    total += std::pow(shifts(member, 0) - mean, 2);
    left += std::pow(shifts(member, 0) - explained(member, 0), 2);
    trend += (shifts(member, 0) - mean) * (static_cast<double>(member) - static_cast<double>(count - 1) / 2);
  }
  // Where the directions come in order, a head that drifts goes with them too.
  const double by_time = 12 * trend * trend / static_cast<double>(count * (count * count - 1));
  if (left >= (1 - kLeastExplainedShare) * total || by_time > total / 2) return;
  for (std::size_t member = 0; member < count; ++member) {
    VolumeMotion& motion = *record.volumes[shell.volumes[member]];
    motion.eddy_shift = explained(member, 0) - mean;
    motion.shift = motion.shift - motion.eddy_shift * direction;
    motion.head_motion = displacements.frame.displacement(
        {{motion.pose.rigid.linear, motion.pose.rigid.offset - motion.eddy_shift * direction}}, 0);
  }
}

}  // namespace

MotionRecord record_of(const Displacements& displacements, std::span<const Gradient> gradients,
                       SliceTable slices) {
  MotionRecord record{.slices = std::move(slices)};
  const Vec3& centre = displacements.frame.centre();
  for (std::size_t volume = 0; volume < gradients.size(); ++volume) {
    const Pose& pose = displacements.poses[volume];
    std::optional<VolumeMotion>& motion = record.volumes.emplace_back();
    if (is_informative(gradients[volume]))
      motion = {pose, displacements.displacement(volume), displacements.head_motion(volume),
                pose.rigid * centre - centre};
  }
  for (const Shell& shell : shells_of(gradients)) part_eddy_shifts(record, displacements, gradients, shell);
  return record;
}

MotionRecord survey_motion(const Dwi& dwi, const Mask& brain, const Host& host) {
  constexpr double kBinMm = 5;
  const std::optional<std::string> why_hidden = why_motion_is_hidden(dwi.image, brain);
  const std::size_t slice_axis = dwi.acquisition.slice_axis;
  const VoxelBox view = field_of_view(dwi.image), box = bounding_box(brain);
  Size factor{1, 1, 1};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto voxels = static_cast<std::size_t>(
        std::lround(kBinMm * brain_scale(brain.grid, &brain) / voxel_size(brain.grid)[axis]));
    if (axis != slice_axis)
      factor[axis] = std::max<std::size_t>(1, std::min({voxels, box.length(axis) / 16, view.length(axis)}));
  }
  std::vector<std::size_t> volumes;
  for (std::size_t volume = 0; volume < dwi.gradients.size(); ++volume) {
    if (is_informative(dwi.gradients[volume])) volumes.push_back(volume);
  }
  MotionRecord record{
      .why_hidden = why_hidden.value_or(""),
      .slices = SliceTable(dwi.gradients.size(), std::vector<JudgedSlice>(dwi.image.grid.size[slice_axis]))};
  const Series series = binned_series(dwi, volumes, view, factor, host);
  const Mask binned_brain = resampled(brain, series.grid());
  if (count_inside(binned_brain) == 0) {
    record.why_hidden = why_hidden.value_or("it shows no brain");
    return record;
  }

  Displacements displacements(series, binned_brain);
  if (!why_hidden) estimate_motion(series, binned_brain, MotionSearch::rough, displacements, host);
  const MotionRecord found = record_of(
      displacements, series.gradients,
      find_outlier_slices(series, binned_brain, displacements, kLeastJudgedVoxels / voxels_in(factor), host));
  if (!why_hidden) record.volumes.resize(dwi.gradients.size());
  for (std::size_t member = 0; member < volumes.size(); ++member) {
    if (!why_hidden) record.volumes[volumes[member]] = found.volumes[member];
    std::ranges::copy(found.slices[member], &record.slices[volumes[member]][view.first[slice_axis]]);
  }
  return record;
}

std::optional<double> signal_to_noise(const Dwi& dwi, const Mask& brain, const Host& host) {
  constexpr std::size_t kMostSide = 24;
  const std::size_t reference = reference_volume(dwi.gradients);
  if (dwi.gradients[reference].b > kMaxUnweightedB || !shows_noise(dwi.gradients)) return std::nullopt;
  const VoxelBox box = bounding_box(brain);
  Lattice middle;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    middle.size[axis] = std::min(box.length(axis), kMostSide);
    middle.first[axis] = box.first[axis] + (box.length(axis) - middle.size[axis]) / 2;
  }
  const Image part = sampled_on(middle, dwi.image);
  const FloatImage samples(part.grid, part.volumes);
  for (std::size_t volume = 0; volume < part.volumes; ++volume)
    copy_volume(part, volume, samples.volume(volume));
  const std::vector<float> noise = noise_map({middle.size, samples.values}, dwi.gradients, host);
  const Mask inside = resampled(brain, part.grid);
  // A phantom may have no noise at all.
  constexpr double kHighest = 1e6;
  std::vector<double> ratios;
  for (std::size_t voxel = 0; voxel < noise.size(); ++voxel) {
    const double signal = samples.volume(reference)[voxel];
    if (inside.inside[voxel] != 0 && signal > 0)
      ratios.push_back(signal / std::max<double>(noise[voxel], signal / kHighest));
  }
  return ratios.empty() ? std::nullopt : std::optional(median_of(std::move(ratios)));
}

}  // namespace tracta::mri
