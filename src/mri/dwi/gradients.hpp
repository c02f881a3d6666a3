#pragma once

#include "tracta/diffusion.hpp"

namespace tracta::mri {

/// False for a weighted volume without a direction.
bool is_informative(const Gradient& gradient);

/// Throws UsageError unless the scan has samples, and one sound gradient for each volume.
void validate_dwi(const Dwi& dwi);

}  // namespace tracta::mri
