#pragma once

#include "mri/volume_io/image_formats.hpp"

namespace tracta::mri {

/// Writes an image in the format that the file's destination names. Vectors and tensors are
/// labelled as being in world axes. `space` is that of the input whose grid the image has.
void write_image(OutputFile& file, const Image& image, const Execution& execution,
                 VolumeKind kind = VolumeKind::unspecified, const ImageSpace& space = {});

/// Takes LPS axes to RAS, and back.
inline constexpr Mat3 kItkAxes{{{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}}};

/// Whether it asks a format's writer for a displacement field as ITK reads it.
inline bool holds_itk_vectors(const ImageHeader& header) {
  return header.image.volumes == 3 && header.measurement_frame == kItkAxes && !header.gradients;
}

/// The same values without a slope or an intercept: as float32 if that holds them all exactly, and else as
/// float64. An image that has neither is shared, not copied.
Image without_scaling(const Image& image);

/// For each format's writer. `interleaved` makes the axis of volumes the fastest.
void write_gzipped_samples(OutputFile& file, std::string_view packed_header, const Image& image,
                           bool interleaved, const Execution& execution);
void write_plain_samples(OutputFile& file, const Image& image, const Execution& execution);

}  // namespace tracta::mri
