// Reading images, whose formats are told apart by their content.
#pragma once

#include "mri/volume_io/image_header.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

/// Refuses a header that is past the limits, or that claims more than its files could hold.
ImageHeader read_image_header(const Path& path, const Execution& execution);

Image read_image(const ImageHeader& header, const Execution& execution);

}  // namespace tracta::mri
