// Reading NIfTI and NRRD images, told apart by their content.
#pragma once

#include "mri/volume_io/image_header.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

/// Whether its first bytes are those of either format.
bool starts_as_image(const Path& path);

/// Refuses a header that is past the limits, or that claims more than its files could hold.
ImageHeader read_image_header(const Path& path, const Execution& execution);

Image read_image(const ImageHeader& header, const Execution& execution);

}  // namespace tracta::mri
