// The off-resonance field that distorts echo-planar images, from two of opposite phase encoding.
#pragma once

#include "mri/preprocess/displacements.hpp"

namespace tracta::mri {

/// Sets the field from the reference and from `opposite`, an unweighted volume of the other sign along the
/// same axis. Both have a readout time. The volumes of that other sign get the pose of `opposite`, and are
/// scaled to the brightness of the rest, since scanners set their gain anew for each series. Returns how well
/// the two correlate in the brain once they are corrected.
double estimate_distortion(const Series& series, std::size_t opposite, const Mask& brain,
                           Displacements& displacements, const Host& host);

}  // namespace tracta::mri
