// NIfTI-1 and NIfTI-2 headers, after nifti1.h and nifti2.h.
#pragma once

#include "mri/volume_io/image_formats.hpp"

namespace tracta::mri {

bool starts_as_nifti(std::string_view start);

ImageHeader read_nifti_header(const Path& path, bool gzipped, const Execution& execution);

/// As NIfTI-1, gzipped where the name asks for that. A SYMMATRIX is in world axes, or, where the header
/// has a measurement frame, in the voxel axes.
void write_nifti(OutputFile& file, const ImageHeader& header, const Execution& execution);

}  // namespace tracta::mri
