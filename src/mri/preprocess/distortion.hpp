// The off-resonance field that distorts echo-planar images, from two of opposite phase encoding.
#pragma once

#include "mri/preprocess/displacements.hpp"

namespace tracta::mri {

/// Over the brain.
struct PairAgreement {
  /// Of the two volumes, once they are corrected.
  double correlation = 0;
  /// The root mean square of the reference's distortion.
  double shift_mm = 0;
};

/// Sets the field from the reference and from `opposite`, an unweighted volume of the other sign along the
/// same axis. Both have a readout time. The volumes of that other sign get the pose of `opposite`, and are
/// scaled to the brightness of the rest, since scanners set their gain anew for each series.
PairAgreement estimate_distortion(const Series& series, std::size_t opposite, const Mask& brain,
                                  Displacements& displacements, const Host& host);

}  // namespace tracta::mri
