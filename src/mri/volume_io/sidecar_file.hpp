// Finds and reads the JSON files that BIDS keeps beside an image.
#pragma once

#include <vector>

#include "base/core/failure.hpp"
#include "mri/volume_io/header_keys.hpp"

namespace tracta::mri {

/// Those that it inherits, from the dataset's root down, and last the one of its own name.
std::vector<Path> sidecars_of(const Path& image);

/// Each value as text. A null, and whatever is nested deeper than one array, is left out.
HeaderKeys read_sidecar_keys(const Path& sidecar);

}  // namespace tracta::mri
