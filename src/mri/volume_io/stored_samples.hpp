#pragma once

#include <memory>

#include "base/io/byte_source.hpp"
#include "mri/volume_io/image_header.hpp"

namespace tracta::mri {

/// Refuses, without reading them, files that are too small for the samples that the header claims.
void check_stored_size(const ImageHeader& header);

/// The samples where they lie in their file, or null if they are not stored as an Image holds them.
std::shared_ptr<const void> map_stored_samples(const ImageHeader& header);

/// The samples of all the header's files, decoded but in their stored order and byte order. It throws
/// if they end early, and checks a compressed file's checksum on giving out that file's last sample.
std::unique_ptr<ByteSource> open_stored_samples(const ImageHeader& header);

}  // namespace tracta::mri
