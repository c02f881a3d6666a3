// The volumes of each shell are aligned with each other, and then all together with the reference, whose
// contrast is another. That is done twice: on blurred volumes, and on nearly sharp ones.
#include "mri/preprocess/motion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/dwi/shells.hpp"
#include "mri/preprocess/group_alignment.hpp"
#include "mri/preprocess/shell_anchor.hpp"
#include "mri/volume/brain_size.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/morphology.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kAnchorPoints = 18'000;
constexpr std::size_t kFewVolumes = 4;

/// Lengths are for a human brain.
struct Pass {
  double blur_mm;
  std::size_t points;
  Target target;
  int most_steps;
  double settled_mm;
};

constexpr Pass kBlurredPass{3, 4000, Target::mean, 12, 0.1};
constexpr Pass kSharpPass{1.4, 16'000, Target::prediction, 8, 0.05};
constexpr Pass kQuickPass{1.4, 8000, Target::prediction, 2, 0.1};

/// A small shell joins the next, unless that has twice its b, since a mean of few has too much of their
/// contrast.
std::vector<std::vector<std::size_t>> motion_groups(std::span<const Gradient> gradients) {
  constexpr std::size_t kEnoughVolumes = 12;
  std::vector<std::vector<std::size_t>> groups;
  double lowest_b = 0;
  for (const Shell& shell : shells_of(gradients)) {
    const bool joins =
        shell.b < 2 * lowest_b && std::min(groups.back().size(), shell.volumes.size()) < kEnoughVolumes;
    if (!joins) {
      groups.emplace_back();
      lowest_b = shell.b;
    }
    groups.back().insert(groups.back().end(), shell.volumes.begin(), shell.volumes.end());
  }
  return groups;
}

class MotionPass {
 public:
  MotionPass(const Series& series, const HeadRegions& regions, const Pass& pass, Displacements& displacements,
             const Host& host)
      : series_(series),
        pass_(pass),
        displacements_(displacements),
        host_(host),
        points_(points_in(regions.whole, pass.points)),
        anchor_(series, regions, pass.blur_mm * displacements.scale, displacements, host) {
    finish_points(points_, displacements.field, series.grid().size, host.backend);
  }

  void align(std::span<const std::size_t> members) {
    const bool has_reference = std::ranges::count(members, displacements_.reference) > 0;
    if (has_reference && members.size() == 1) return;
    const BlurredVolumes blurred(series_, members, displacements_.view, pass_.blur_mm * displacements_.scale,
                                 host_);
    if (members.size() > 1) {
      GroupAlignment group(series_.gradients, members, blurred, points_, displacements_, host_);
      const bool is_weighted = series_.gradients[members.back()].b > kMaxUnweightedB;
      if (!is_weighted && members.size() <= kFewVolumes)
        group.hide_dark_slices(series_.acquisition.slice_axis);
      align_with_each_other(group, is_weighted);
    }
    if (!has_reference)
      return anchor_.anchor(members, blurred, kAnchorPoints / 3, pass_.target == Target::mean);
    const Affine from_reference = inverse(displacements_.poses[displacements_.reference].rigid);
    for (const std::size_t volume : members)
      displacements_.poses[volume].rigid = displacements_.poses[volume].rigid * from_reference;
    // Exactly, so that the reference need not be resampled.
    displacements_.poses[displacements_.reference] = {};
  }

 private:
  void align_with_each_other(GroupAlignment& group, bool is_weighted) {
    const auto settle = [&](Target target, bool with_eddy_currents, int most_steps, double settled_mm) {
      for (int step = 0; step < most_steps; ++step) {
        if (group.improve(target, with_eddy_currents) < settled_mm * displacements_.scale) break;
      }
    };
    if (!is_weighted) return settle(Target::mean, false, pass_.most_steps, pass_.settled_mm);
    // Far from its place, a volume would take a stretch for a shift.
    if (pass_.target == Target::mean) settle(Target::mean, false, pass_.most_steps, 5 * pass_.settled_mm);
    if (!displacements_.knows_phase_axis) {
      const std::size_t slice_axis = series_.acquisition.slice_axis;
      const std::size_t axis = group.likelier_phase_axis((slice_axis + 1) % 3, (slice_axis + 2) % 3);
      for (PhaseEncoding& encoding : displacements_.encodings) encoding.axis = axis;
      displacements_.knows_phase_axis = true;
    }
    settle(pass_.target, true, pass_.most_steps, pass_.settled_mm);
  }

  const Series& series_;
  const Pass& pass_;
  Displacements& displacements_;
  const Host& host_;
  SamplePoints points_;

  ShellAnchor anchor_;
};

}  // namespace

std::optional<std::string> why_motion_is_hidden(const Image& scan, const Mask& brain) {
  constexpr std::size_t kLeastVoxels = 12;
  constexpr double kLeastMm = 36;
  const VoxelBox box = bounding_box(brain), view = field_of_view(scan);
  const double scale = brain_scale(brain.grid, &brain);
  if (count_inside(brain) == 0) return "it shows no brain";
  double voxels = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double length = static_cast<double>(box.length(axis)) * voxel_size(brain.grid)[axis];
    if (box.length(axis) < kLeastVoxels || length < kLeastMm * scale)
      return fmt::format(
          "it is a slab of {} voxels, or {:.3g} mm, which is too thin to show how the head moved",
          box.length(axis), length);
    voxels *= static_cast<double>(view.length(axis));
  }
  if (std::max({box.length(0), box.length(1), box.length(2)}) < 2 * kLeastVoxels)
    return "it, or its mask, holds too small a part of a brain";
  if (static_cast<double>(count_inside(brain)) > 0.9 * voxels) return "it shows no outline of a head";
  return std::nullopt;
}

void estimate_motion(const Series& series, const Mask& brain, MotionSearch search,
                     Displacements& displacements, const Host& host) {
  std::vector passes{search == MotionSearch::rough ? kQuickPass : kSharpPass};
  if (search != MotionSearch::refining) passes.insert(passes.begin(), kBlurredPass);

  const std::vector<std::vector<std::size_t>> groups = motion_groups(series.gradients);
  const HeadRegions regions(brain, displacements.scale);
  Progress progress(host.execution, "Finding the motion", passes.size() * groups.size());
  for (const Pass& pass : passes) {
    MotionPass aligner(series, regions, pass, displacements, host);
    for (const std::vector<std::size_t>& members : groups) {
      aligner.align(members);
      progress.advance(1);
    }
  }
  // A blur, too, moves the edges of fluid and tissue apart.
  const ShellAnchor anchor(series, regions, 0, displacements, host);
  for (const std::vector<std::size_t>& members : groups) {
    if (std::ranges::count(members, displacements.reference) == 0)
      anchor.anchor(members, BlurredVolumes(series, members, displacements.view, 0, host),
                    search == MotionSearch::rough ? kAnchorPoints / 2 : kAnchorPoints, false);
  }
}

SliceTable find_motion_and_outliers(const Series& series, const Mask& brain, Displacements& displacements,
                                    const Host& host) {
  constexpr double kMisleadingLoss = 0.2;
  estimate_motion(series, brain, MotionSearch::whole, displacements, host);
  SliceTable table = find_outlier_slices(series, brain, displacements, kLeastJudgedVoxels, host);
  replace_outlier_slices(series, brain, displacements, table, host);
  scale_outlier_slices(series, table);
  const auto misleads = [](const JudgedSlice& slice) {
    return slice.is_outlier() && slice.loss > kMisleadingLoss;
  };
  if (std::ranges::none_of(table, [&](const auto& slices) { return std::ranges::any_of(slices, misleads); }))
    return table;
  estimate_motion(series, brain, MotionSearch::refining, displacements, host);
  replace_outlier_slices(series, brain, displacements, table, host);
  return table;
}

}  // namespace tracta::mri
