// MRtrix's .mif, .mif.gz and .mih, after the chapter on images in its manual.
#pragma once

#include "mri/volume_io/image_formats.hpp"

namespace tracta::mri {

bool starts_as_mif(std::string_view start);

/// The grid's axes are the file's spatial axes in the order and direction in which they are stored.
ImageHeader read_mif_header(const Path& path, bool gzipped, const Execution& execution);

/// Gzipped where the name asks for that. The samples keep their order. As in MRtrix3's own files, the
/// header's axes are those nearest to RAS, so that MRtrix3 has nothing to realign.
void write_mif(OutputFile& file, const ImageHeader& header, const Execution& execution);

}  // namespace tracta::mri
