#include "mri/pipeline/demo_score.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "mri/dwi/nodding_scan.hpp"
#include "mri/dwi/phantom_head.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

class ScoreMean {
 public:
  void add(double value) {
    sum_ += value;
    ++count_;
  }
  /// NaN where there are none, which JSON gives as null.
  double value() const { return sum_ / count_; }

 private:
  double sum_ = 0;
  double count_ = 0;
};

struct BrainVoxel {
  std::size_t index;
  Vec3 point;
};

std::vector<BrainVoxel> head_brain_voxels(const Grid& grid) {
  std::vector<BrainVoxel> voxels;
  for (std::size_t index = 0; index < grid.voxel_count(); ++index) {
    const Vec3 point = grid.voxel_to_world * voxel_coordinates(grid, index);
    if (is_in_head_brain(point)) voxels.push_back({index, point});
  }
  return voxels;
}

/// Dice's coefficient of the voxels that the fibres visit, and those that are mostly of the true bundle.
double overlap_with_truth(const FibreBatch& fibres, const HeadBundle& truth, const Grid& grid,
                          std::span<const BrainVoxel> brain) {
  const Affine to_voxels = inverse(grid.voxel_to_world);
  std::vector<std::uint8_t> visited(grid.voxel_count());
  for (const Point& point : fibres.points) {
    if (const auto voxel = nearest_voxel(grid, to_voxels * to_vec3(point))) visited[*voxel] = 1;
  }
  double shared = 0, true_voxels = 0;
  for (const auto& [index, point] : brain) {
    if (truth.share_at(point) < 0.5) continue;
    ++true_voxels;
    shared += visited[index];
  }
  return 2 * shared / (true_voxels + static_cast<double>(std::ranges::count(visited, 1)));
}

double fa_along_truth(const HeadBundle& truth) {
  ScoreMean fa;
  for (const FibreBatch fibres = truth.fibres(); const Point& point : fibres.points)
    fa.add(head_fa_at(to_vec3(point)));
  return fa.value();
}

Summary score_head_bundles(std::span<const Bundle> bundles, const Grid& grid,
                           std::span<const BrainVoxel> brain) {
  Summary score{
      .lines = {fmt::format("  {:<36}{:>7}{:>9}{:>7}{:>9}", "Bundle", "Fibres", "Overlap", "FA", "True FA")}};
  ScoreMean overlaps, fa_errors;
  std::size_t found = 0;
  for (const HeadBundle& truth : head_bundles()) {
    const auto bundle = std::ranges::find(bundles, truth.name, &Bundle::name);
    const BundleStatus status = bundle == bundles.end() ? BundleStatus::missing : bundle->status;
    auto& figures = score.figures["bundles"][std::string(truth.name)] = {{"status", status_name(status)}};
    if (status != BundleStatus::found) {
      overlaps.add(0);
      score.lines.push_back(fmt::format("  {:<36}{:>7}", truth.name, status_name(status)));
      continue;
    }
    const double overlap = overlap_with_truth(bundle->fibres, truth, grid, brain);
    const double fa = bundle->means.front(), true_fa = fa_along_truth(truth);
    ++found;
    overlaps.add(overlap);
    fa_errors.add(std::abs(fa - true_fa));
    figures.update({{"overlap", overlap}, {"fa", fa}, {"true_fa", true_fa}});
    score.lines.push_back(fmt::format("  {:<36}{:>7}{:>9.2f}{:>7.2f}{:>9.2f}", truth.name,
                                      bundle->fibres.size(), overlap, fa, true_fa));
  }
  score.figures.update({{"bundles_found", found},
                        {"mean_overlap", overlaps.value()},
                        {"mean_bundle_fa_error", fa_errors.value()}});
  score.lines.insert(score.lines.begin(),
                     fmt::format("Against the truth, {} of the {} bundles were found, with a mean overlap "
                                 "(Dice) of {:.2f}:",
                                 found, head_bundles().size(), overlaps.value()));
  return score;
}

Summary score_head_fa(const Image& fa, std::span<const BrainVoxel> brain) {
  const std::span<const float> values = float_samples(fa);
  ScoreMean error;
  for (const BrainVoxel& voxel : brain) {
    const auto is_there = [&](const HeadBundle& bundle) { return bundle.share_at(voxel.point) >= 0.5; };
    if (std::ranges::any_of(head_bundles(), is_there))
      error.add(std::abs(values[voxel.index] - head_fa_at(voxel.point)));
  }
  return {{{"mean_voxel_fa_error", error.value()}},
          {fmt::format("In the bundles' voxels, FA is {:.3f} off on average.", error.value())}};
}

/// Distances are means over the brain.
Summary score_head_motion(const MotionRecord& motion, std::span<const BrainVoxel> brain) {
  constexpr std::size_t kStride = 29;
  ScoreMean error;
  double largest_nod = 0;
  for (std::size_t volume = 1; volume < motion.volumes.size(); ++volume) {
    const Affine nod = nod_in_volume(volume);
    const Affine found = motion.volumes[volume].value_or(VolumeMotion{}).pose.rigid;
    ScoreMean moved;
    for (std::size_t i = 0; i < brain.size(); i += kStride) {
      const Vec3& point = brain[i].point;
      moved.add(norm(nod * point - point));
      error.add(norm(nod * point - found * point));
    }
    largest_nod = std::max(largest_nod, moved.value());
  }
  return {
      {{"largest_motion_mm", largest_nod}, {"mean_motion_error_mm", error.value()}},
      {fmt::format("The head nodded by up to {:.1f} mm, and its place was found {:.2f} mm off on average.",
                   largest_nod, error.value())}};
}

}  // namespace

Summary score_against_head(const Image& fa, const MotionRecord& motion, std::span<const Bundle> bundles) {
  const std::vector<BrainVoxel> brain = head_brain_voxels(fa.grid);
  Summary score = score_head_bundles(bundles, fa.grid, brain);
  score.add(score_head_fa(fa, brain));
  score.add(score_head_motion(motion, brain));
  score.figures = {{"truth", score.figures}};
  return score;
}

}  // namespace tracta::mri
