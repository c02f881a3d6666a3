// The one resampling, which undoes the distortion, the motion and the eddy currents together.
#pragma once

#include "mri/preprocess/displacements.hpp"

namespace tracta::mri {

/// Also turns the gradients with the head. Where the head had left the field of view, a volume gets the mean
/// of those of its shell that saw the place, the nearest in direction counting most, or 0 if none did.
void undo_displacements(Series& series, const Displacements& displacements, const Host& host);

}  // namespace tracta::mri
