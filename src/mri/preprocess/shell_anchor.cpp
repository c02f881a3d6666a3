#include "mri/preprocess/shell_anchor.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/preprocess/group_alignment.hpp"
#include "mri/volume/morphology.hpp"

namespace tracta::mri {
namespace {

/// One over the local mean of the values, at each point.
std::vector<float> evening_of(const SamplePoints& points, const Sampled& mean, const Grid& grid, double scale,
                              const Host& host) {
  constexpr double kShadingMm = 12;
  // On a grid whose voxels are half as wide as the blur.
  Warp to_coarse;
  Size size{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    to_coarse.affine.linear[axis][axis] = std::min(1.0, 2 * voxel_size(grid)[axis] / (kShadingMm * scale));
    size[axis] =
        static_cast<std::size_t>(to_coarse.affine.linear[axis][axis] * static_cast<double>(grid.size[axis])) +
        2;
  }
  std::vector<float> sums(voxels_in(size)), counts(sums.size());
  for (std::size_t point = 0; point < points.size(); ++point) {
    const auto cell = nearest_voxel({size}, to_coarse.affine * points[point]);
    if (!cell) continue;
    sums[*cell] += mean.seen[point] * mean.values[point];
    counts[*cell] += mean.seen[point];
  }
  const auto blurred_at_points = [&](const std::vector<float>& cells) {
    Sampled sampled;
    sample_at(points, {filtered(cells, size, gaussian_taps({2, 2, 2}), host.alone()), size, {.end = size}},
              to_coarse, Gradients::without, host.backend, sampled);
    return sampled.values;
  };
  std::vector<float> evening = blurred_at_points(counts);
  std::ranges::transform(evening, blurred_at_points(sums), evening.begin(), [](float count, float sum) {
    return sum > 1e-3F * count && count > 0 ? count / sum : 0;
  });
  return evening;
}

}  // namespace

HeadRegions::HeadRegions(const Mask& brain, double scale)
    : whole(grown(brain, 8 * scale)), inside(grown(brain, -12 * scale)) {}

ShellAnchor::ShellAnchor(const Series& series, const HeadRegions& regions, double blur_mm,
                         Displacements& displacements, const Host& host)
    : series_(series),
      regions_(regions),

      displacements_(displacements),
      host_(host),
      reference_(filtered(series.volumes()[displacements.reference], series.grid().size,
                          gaussian_taps(series.grid(), blur_mm), host)) {
  for (std::size_t axis = 0; axis < 3; ++axis) tolerance_[axis] = -blur_mm / voxel_size(series.grid())[axis];
  if (displacements.field.empty()) return;
  Resampler()({reference_, series.grid().size, displacements.view, {INFINITY, INFINITY, INFINITY}},
              displacements.warp(displacements.reference), displacements.field, reference_, host);
}

/// The region was found in the volumes as they came, and so is about where the members have the head.
SamplePoints ShellAnchor::points_for(std::span<const std::size_t> members, const Mask& region,
                                     std::size_t count) const {
  Affine mean{.linear = {}};
  const double share = 1 / static_cast<double>(members.size());
  for (const std::size_t volume : members) {
    const Affine one = displacements_.frame.in_voxels({displacements_.poses[volume].rigid}, 0);
    for (std::size_t row = 0; row < 3; ++row) mean.linear[row] = mean.linear[row] + share * one.linear[row];
    mean.offset = mean.offset + share * one.offset;
  }
  const Affine to_reference = is_invertible(mean) ? inverse(mean) : Affine{};
  const SamplePoints found = points_in(region, count);
  SamplePoints points;
  for (std::size_t point = 0; point < found.size(); ++point) points.add(to_reference * found[point]);
  finish_points(points, displacements_.field, region.grid.size, host_.backend);
  return points;
}

void ShellAnchor::anchor(std::span<const std::size_t> members, const BlurredVolumes& blurred,
                         std::size_t count, bool from_afar) const {
  const auto best_match = [&](const Mask& region, std::span<const Affine> starts) {
    SamplePoints points = points_for(members, region, count);
    if (points.size() == 0) return starts.back();
    const Sampled mean =
        GroupAlignment(series_.gradients, members, blurred, points, displacements_, host_).mean();
    points.field = {};
    const std::vector<float> evening =
        &region == &regions_.inside ? evening_of(points, mean, region.grid, displacements_.scale, host_)
                                    : std::vector(points.size(), 1.0F);
    std::vector<RigidMatch> matches(starts.size());
    host_.for_each(starts.size(), [&](std::size_t start, unsigned) {
      matches[start] = align_by_information(points, {mean.values, mean.seen, evening},
                                            {reference_, region.grid.size, displacements_.view, tolerance_},
                                            starts[start], displacements_.frame, host_.backend);
    });
    const RigidMatch best = std::ranges::max(matches, {}, &RigidMatch::information);
    const double by_chance = 0.04 + 400 / static_cast<double>(points.size());
    return best.information > by_chance ? best.rigid : starts.back();
  };
  std::vector<Affine> starts(1);
  if (from_afar) starts.push_back(best_match(regions_.whole, starts));
  const Affine from_reference = inverse(best_match(regions_.inside, starts));
  for (const std::size_t volume : members)
    displacements_.poses[volume].rigid = displacements_.poses[volume].rigid * from_reference;
}

}  // namespace tracta::mri
