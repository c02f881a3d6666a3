// NRRD headers, after Teem's definition of the format.
#pragma once

#include <string>

#include "mri/volume_io/image_header.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

ImageHeader read_nrrd_header(const Path& path, const Execution& execution);

/// For gzipped samples that follow at once, with the axis of volumes fastest, as Slicer and Teem prefer.
std::string format_nrrd_header(const Image& image, VolumeKind kind);

}  // namespace tracta::mri
