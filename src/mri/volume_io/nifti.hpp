// NIfTI-1 and NIfTI-2 headers, after nifti1.h and nifti2.h.
#pragma once

#include <string>
#include <string_view>

#include "mri/volume_io/image_header.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

/// Given its first bytes, unpacked.
bool starts_as_nifti(std::string_view start);

ImageHeader read_nifti_header(const Path& path, bool gzipped, const Execution& execution);

/// Everything that goes before the samples in a NIfTI-1 file.
std::string format_nifti_header(const Image& image, VolumeKind kind);

}  // namespace tracta::mri
