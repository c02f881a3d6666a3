// Aligns volumes of like weighting with each other, at some points of the head.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "mri/preprocess/blurred_volumes.hpp"
#include "mri/preprocess/displacements.hpp"
#include "mri/preprocess/prediction.hpp"

namespace tracta::mri {

/// What each volume is moved towards.
enum class Target {
  /// It draws volumes together from afar, where their predictions would share their errors.
  mean,
  /// Halfway from the mean to the volume's prediction, which has its own contrast. Predictions alone follow
  /// any error that is smooth over the directions, and so let it grow from step to step.
  prediction,
};

/// Its steps leave the group's mean place as it is, and give no eddy currents to a gradient of zero.
class GroupAlignment {
 public:
  /// `blurred` has a volume for each member. All the arguments must outlive it.
  GroupAlignment(std::span<const Gradient> gradients, std::span<const std::size_t> members,
                 const BlurredVolumes& blurred, const SamplePoints& points, Displacements& displacements,
                 const Host& host);

  /// Leaves out the places where a member has far less signal in its slice than another. Many volumes outvote
  /// those, but two or three do not.
  void hide_dark_slices(std::size_t slice_axis);

  /// One Gauss–Newton step. Returns about how far it moved the volume that it moved most, in mm.
  double improve(Target target, bool with_eddy_currents);
  /// Of the two, the axis along which shears and stretches explain most of what is left.
  std::size_t likelier_phase_axis(std::size_t first, std::size_t second);
  /// The mean of the aligned volumes, and where all of them were seen.
  const Sampled& mean();

 private:
  void sample_members(Gradients gradients);
  std::vector<Matrix> equations(Target target);

  void remove_common_part(std::vector<PoseStep>& steps) const;

  std::span<const Gradient> gradients_;
  std::span<const std::size_t> members_;
  const BlurredVolumes& blurred_;
  const SamplePoints& points_;
  Displacements& displacements_;
  const Host& host_;
  std::vector<Prediction> predictions_;
  /// Each is scaled to a mean of 1.
  std::vector<Sampled> sampled_;
  Sampled mean_;
  std::size_t slice_axis_ = 2;
  /// By member and slice of `blurred_`, if they are hidden.
  std::vector<std::vector<bool>> is_dark_;
  std::vector<std::vector<float>> residuals_;
};

}  // namespace tracta::mri
