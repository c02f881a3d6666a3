#include "mri/registration/mutual_information.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/registration/joint_histogram.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kLeastCountedPoints = 500;

class Information {
 public:
  Information(const SamplePoints& points, const FixedSamples& samples, const Source& moving,
              const Pose& start, const HeadFrame& frame, CpuBackend backend)
      : points_(points),
        evening_(samples.evening),
        moving_(moving),
        frame_(frame),
        backend_(backend),
        scores_(points.size()) {
    sample(start);
    // The points that count stay the same, or a step could gain by losing some.
    std::vector<float> both(points.size()), fixed(points.size());
    std::ranges::transform(samples.seen, sampled_.seen, both.begin(), std::multiplies());
    std::ranges::transform(samples.values, evening_, fixed.begin(), std::multiplies());
    const Binning fixed_bins(fixed, both);
    bins_.emplace(sampled_.values, both);
    for (std::size_t point = 0; point < points.size(); ++point) {
      if (both[point] > 0) counted_.push_back({point, JointHistogram::row_of(fixed_bins(fixed[point]))});
    }
  }

  bool has_enough_points() const { return counted_.size() >= kLeastCountedPoints; }

  /// In nats a point.
  double at(const Pose& pose) {
    sample(pose);
    histogram_.clear();
    for (const auto& [point, row] : counted_) histogram_.add(row, (*bins_)(sampled_.values[point]));
    return histogram_.information(counted_.size());
  }

  /// From the pose of the last call of `at`. The outer products of the points' slopes stand for the Hessian.
  StepSolution step() {
    std::vector<float> ones(points_.size());
    const std::vector<float> no_gain(points_.size());
    for (const auto& [point, row] : counted_) {
      const float value = sampled_.values[point];
      const float score = evening_[point] * bins_->slope(value) * histogram_.slope(row, (*bins_)(value));
      scores_[point] = std::abs(score) > 1e-20F ? score : 0;
      ones[point] = scores_[point] != 0 ? 1 / score : 0;
    }
    const auto& [x, y, z] = sampled_.gradient;
    return frame_.solve(frame_.normal_equations(points_, {ones, {x, y, z}, no_gain, scores_}, backend_),
                        std::nullopt);
  }

 private:
  struct Counted {
    std::size_t point;
    /// Where its fixed value's row of the histogram starts.
    std::size_t row;
  };

  void sample(const Pose& pose) {
    sample_at(points_, moving_, {frame_.in_voxels(pose, 0)}, Gradients::with, backend_, sampled_);
    std::ranges::transform(sampled_.values, evening_, sampled_.values.begin(), std::multiplies());
  }

  const SamplePoints& points_;
  std::span<const float> evening_;
  const Source& moving_;
  const HeadFrame& frame_;
  CpuBackend backend_;
  Sampled sampled_;
  std::optional<Binning> bins_;
  std::vector<Counted> counted_;
  JointHistogram histogram_;
  std::vector<float> scores_;
};

}  // namespace

RigidMatch align_by_information(const SamplePoints& points, const FixedSamples& fixed, const Source& moving,
                                const Affine& start, const HeadFrame& frame, CpuBackend backend) {
  constexpr int kMostTrials = 60;
  Pose pose{start};
  Information information(points, fixed, moving, pose, frame, backend);
  if (!information.has_enough_points()) return {start};
  const double least_mm = 0.004 * std::ranges::min(voxel_size(frame.grid()));
  double best = information.at(pose);
  PoseStep direction = information.step().step;
  // Far from the best place the steps are too short, so they grow for as long as they gain.
  double stretch = 2;
  for (int trial = 0; trial < kMostTrials && stretch * frame.millimetres_of(direction) > least_mm; ++trial) {
    PoseStep step = direction;
    for (double& parameter : step) parameter *= stretch;
    const Pose tried = frame.stepped(pose, step);
    if (const double found = information.at(tried); found > best) {
      best = found;
      pose = tried;
      direction = information.step().step;
      stretch *= 1.4;
    } else {
      stretch *= 0.4;
    }
  }
  return {pose.rigid, best};
}

}  // namespace tracta::mri
