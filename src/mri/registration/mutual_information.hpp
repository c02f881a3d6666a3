// Rigid alignment across contrasts, by the mutual information of Parzen windows (Mattes and others, IEEE
// Trans Med Imaging 22, 2003).
#pragma once

#include <span>

#include "mri/registration/pose.hpp"

namespace tracta::mri {

/// One image, at each of some points.
struct FixedSamples {
  std::span<const float> values;
  /// Points where this is 0 do not count.
  std::span<const float> seen;
  /// Both images are multiplied by this, so that a shading which they share does not pass for anatomy.
  std::span<const float> evening;
};

struct RigidMatch {
  /// From the world coordinates of the points to those of the moving image.
  Affine rigid;
  /// There, in nats a point. Chance gives about 200 over the number of points.
  double information = 0;
};

/// Finds the best match that is near `start`.
RigidMatch align_by_information(const SamplePoints& points, const FixedSamples& fixed, const Source& moving,
                                const Affine& start, const HeadFrame& frame, CpuBackend backend);

}  // namespace tracta::mri
