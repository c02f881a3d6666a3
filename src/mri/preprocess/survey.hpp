// Measures the damage in a scan, without mending it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mri/preprocess/outlier_slices.hpp"

namespace tracta::mri {

struct VolumeMotion {
  Pose pose;
  /// The mean over the brain, from the reference volume, in mm: by motion and eddy currents, and by motion
  /// alone.
  double displacement = 0;
  double head_motion = 0;
  /// Of the brain's centre, in the world.
  Vec3 shift{};
  /// The further shift along the phase axis, in mm, that eddy currents explain. The rigid pose holds both.
  double eddy_shift = 0;
};

struct MotionRecord {
  /// Empty for a volume that is in no shell. There are none where the motion is hidden.
  std::vector<std::optional<VolumeMotion>> volumes;
  /// The end of a sentence.
  std::string why_hidden;
  SliceTable slices;
};

MotionRecord record_of(const Displacements& displacements, std::span<const Gradient> gradients,
                       SliceTable slices);

/// Works on a copy with larger voxels in each slice, and is good to about half a millimetre.
MotionRecord survey_motion(const Dwi& dwi, const Mask& brain, const Host& host);

/// The median over the middle of the brain, where it is lowest, of the unweighted signal over the noise.
/// Empty where the scan does not show those.
std::optional<double> signal_to_noise(const Dwi& dwi, const Mask& brain, const Host& host);

}  // namespace tracta::mri
