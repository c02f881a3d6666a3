#pragma once

#include <optional>

#include "base/core/outputs.hpp"
#include "mri/volume_io/image_header.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

enum class ImageFormat { nifti, nifti_gzip, nrrd };

/// By the name's ending, in any letter case: .nii, .nii.gz or .nrrd.
std::optional<ImageFormat> image_format_of(const Path& path);

/// Writes an unscaled image in the format that the file's destination names. Vectors and tensors are
/// labelled as being in world axes.
void write_image(OutputFile& file, const Image& image, const Execution& execution,
                 VolumeKind kind = VolumeKind::unspecified);

}  // namespace tracta::mri
