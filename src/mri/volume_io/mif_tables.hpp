// What an MRtrix image says of a diffusion scan. Its gradients are in world axes, but its phase encoding and
// slice axis follow the axes of its header, which are not ours.
#pragma once

#include <string>

#include "mri/volume_io/axis_order.hpp"
#include "mri/volume_io/image_header.hpp"
#include "mri/volume_io/mif_text.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

/// Sets the gradients, phase encodings and keys. `order` takes the file's axes to ours.
void read_mif_tables(const MifText& text, const AxisOrder& order, ImageHeader& header,
                     const Execution& execution);

/// The lines for the same. `order` takes our axes to the file's.
std::string mif_table_lines(const ImageHeader& header, const AxisOrder& order);

}  // namespace tracta::mri
