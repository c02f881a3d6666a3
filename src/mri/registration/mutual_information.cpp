#include "mri/registration/mutual_information.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kBins = 32;
constexpr std::size_t kLeastCountedPoints = 500;

/// Takes values to bins, from 1 to kBins − 3, so that a cubic window stays within the histogram.
class Binning {
 public:
  Binning(std::span<const float> values, std::span<const float> seen) {
    std::vector<double> some;
    for (std::size_t point = 0; point < values.size(); point += 7) {
      if (seen[point] > 0) some.push_back(values[point]);
    }
    if (some.empty()) return;
    low_ = static_cast<float>(quantile_of(some, 0.005));
    const double range = quantile_of(some, 0.995) - low_;
    scale_ = range > 0 ? static_cast<float>((kBins - 4) / range) : 0;
  }

  float operator()(float value) const { return 1 + std::clamp((value - low_) * scale_, 0.0F, kBins - 4.0F); }
  /// Bins for each unit of the value.
  float slope(float value) const { return value > low_ && (value - low_) * scale_ < kBins - 4 ? scale_ : 0; }

 private:
  float low_ = 0;
  float scale_ = 0;
};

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
      if (both[point] > 0)
        counted_.push_back({point, static_cast<std::size_t>(std::lround(fixed_bins(fixed[point]))) * kBins});
    }
  }

  bool has_enough_points() const { return counted_.size() >= kLeastCountedPoints; }

  /// In nats a point.
  double at(const Pose& pose) {
    sample(pose);
    std::array<float, kBins * kBins> joint{};
    for (const auto& [point, row] : counted_) {
      const float place = (*bins_)(sampled_.values[point]);
      const auto bin = static_cast<int>(place);
      const float t = place - static_cast<float>(bin), rest = 1 - t;
      const float first = rest * rest * rest / 6, last = t * t * t / 6,
                  second = 2.0F / 3 + t * t * (t / 2 - 1);
      float* const cells = &joint[row + bin - 1];
      cells[0] += first;
      cells[1] += second;
      cells[2] += 1 - first - second - last;
      cells[3] += last;
    }
    // A little in every cell keeps a lone point from having a steep slope.
    constexpr float kPrior = 0.1F;
    std::array<float, kBins> of_fixed{}, of_moving{};
    for (std::size_t cell = 0; cell < joint.size(); ++cell) {
      of_fixed[cell / kBins] += joint[cell] += kPrior;
      of_moving[cell % kBins] += joint[cell];
    }
    const float total = static_cast<float>(counted_.size()) + kPrior * joint.size();
    double information = 0;
    for (std::size_t cell = 0; cell < joint.size(); ++cell) {
      logarithms_[cell] = std::log(total * joint[cell] / (of_fixed[cell / kBins] * of_moving[cell % kBins]));
      information += double{joint[cell]} * logarithms_[cell];
    }
    return information / total;
  }

  /// From the pose of the last call of `at`. The outer products of the points' slopes stand for the Hessian.
  StepSolution step() {
    std::vector<float> ones(points_.size());
    const std::vector<float> no_gain(points_.size());
    for (const auto& [point, row] : counted_) {
      const float value = sampled_.values[point], place = (*bins_)(value);
      const auto bin = static_cast<int>(place);
      const float t = place - static_cast<float>(bin), rest = 1 - t;
      const float* const cells = &logarithms_[row + bin - 1];
      const float score = evening_[point] * bins_->slope(value) *
                          ((cells[1] - cells[0]) * rest * rest / 2 +
                           (cells[2] - cells[1]) * (0.5F + t * rest) + (cells[3] - cells[2]) * t * t / 2);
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
  std::array<float, kBins * kBins> logarithms_{};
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
