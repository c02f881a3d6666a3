// Where the head lies in one volume, and the Gauss–Newton step that moves it nearer to a target.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "base/math/dense.hpp"
#include "mri/registration/warp.hpp"

namespace tracta::mri {

struct Pose {
  /// From the reference's world coordinates to the volume's.
  Affine rigid;
  /// Eddy currents then shift a point along the phase axis by this times its offset from the head's centre.
  Vec3 eddy{};
};

/// A small change of a pose: a shift in mm, a rotation vector in radians about the head's centre, and a
/// change of the eddy term, all in world axes.
using PoseStep = std::array<double, 9>;
inline constexpr std::size_t kTurnPart = 3;
inline constexpr std::size_t kEddyPart = 6;

struct StepSolution {
  PoseStep step{};
  /// The share by which the volume should be brighter.
  double gain = 0;
  /// By how much the step should lower the sum of squares.
  double decrease = 0;
};

/// What a volume lacks of its target at each point, and how that changes as the point moves or the gain
/// rises.
struct Mismatch {
  std::span<const float> residuals;
  std::array<std::span<const float>, 3> gradient;
  std::span<const float> target;
  /// Each point's equation is multiplied by this.
  std::span<const float> weights;
};

class HeadFrame {
 public:
  /// `brain` has a voxel.
  explicit HeadFrame(const Mask& brain);

  const Grid& grid() const { return grid_; }
  /// In the world.
  const Vec3& centre() const { return centre_; }

  /// A unit vector in the world.
  Vec3 phase_direction(std::size_t axis) const;

  /// For a Warp.
  Affine in_voxels(const Pose& pose, std::size_t phase_axis) const;
  Pose stepped(const Pose& pose, const PoseStep& step) const;
  /// Roughly how far the step moves the brain's voxels.
  double millimetres_of(const PoseStep& step) const;
  /// The mean over the brain, in mm.
  double displacement(const Pose& pose, std::size_t phase_axis) const;

  /// Of a general affine step and a gain, so that one pass over the points serves any choice of parameters.
  Matrix normal_equations(const SamplePoints& points, const Mismatch& mismatch, CpuBackend backend) const;
  /// Without a phase axis the step is rigid.
  StepSolution solve(const Matrix& equations, std::optional<std::size_t> phase_axis) const;

 private:
  Grid grid_;
  Vec3 centre_{};
  /// The root mean square distance of the brain from its centre.
  double radius_mm_ = 0;
  /// Some of the brain's voxels, in the world.
  std::vector<Vec3> landmarks_;
};

/// The axis times the angle, in radians, of a rotation by less than half a turn.
Vec3 rotation_vector(const Mat3& rotation);
Mat3 rotation_matrix(const Vec3& rotation_vector);

}  // namespace tracta::mri
