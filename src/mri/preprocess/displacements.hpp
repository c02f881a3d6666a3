// Where each volume of a scan shows each point of the head. The reference is the first unweighted volume,
// without its distortion.
#pragma once

#include <cstddef>
#include <vector>

#include "mri/preprocess/series.hpp"
#include "mri/registration/pose.hpp"

namespace tracta::mri {

struct Displacements {
  /// Of a head that lay still and undistorted. `brain` has a voxel.
  Displacements(const Series& series, const Mask& brain);

  Warp warp(std::size_t volume) const {
    const PhaseEncoding& encoding = encodings[volume];
    return {frame.in_voxels(poses[volume], encoding.axis), encoding.axis,
            encoding.sign * encoding.readout_seconds};
  }
  /// The mean over the brain, in mm, by motion and eddy currents.
  double displacement(std::size_t volume) const {
    return frame.displacement(poses[volume], encodings[volume].axis);
  }
  /// The same by motion alone.
  double head_motion(std::size_t volume) const { return frame.displacement({poses[volume].rigid}, 0); }

  HeadFrame frame;
  /// As `brain_scale` gives it.
  double scale;
  VoxelBox view;
  std::size_t reference;
  std::vector<Pose> poses;
  std::vector<PhaseEncoding> encodings;
  /// Until the eddy currents show it, the axis of `encodings` may be a guess.
  bool knows_phase_axis;
  OffResonance field;
};

/// Eddy currents go with the gradient, and shift the other way under the opposite phase encoding. So for each
/// member this has a 1, and then the gradient's three parts with that sign.
Matrix eddy_design(std::span<const Gradient> gradients, std::span<const std::size_t> members,
                   const Displacements& displacements);
/// By least squares, for each column of `values`. It also serves directions that lie in one plane.
Matrix fit_eddy_design(const Matrix& design, const Matrix& values);

/// The first of those with the least weighting.
std::size_t reference_volume(std::span<const Gradient> gradients);

}  // namespace tracta::mri
