// NRRD headers, after Teem's definition of the format.
#pragma once

#include "mri/volume_io/image_formats.hpp"

namespace tracta::mri {

bool starts_as_nrrd(std::string_view start);

ImageHeader read_nrrd_header(const Path& path, bool gzipped, const Execution& execution);

/// With gzipped samples, and the axis of volumes fastest, as Slicer and Teem prefer.
void write_nrrd(OutputFile& file, const ImageHeader& header, const Execution& execution);

}  // namespace tracta::mri
