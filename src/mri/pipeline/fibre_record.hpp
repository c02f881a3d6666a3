// What a fibre file records of how its fibres were made. It names no file, and no device, so that the same
// fibres always have the same bytes.
#pragma once

#include <cstdint>

#include "mri/tract_io/fibre_file.hpp"
#include "tracta/diffusion.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {

/// `options` have all their lengths. A shard also records which it is, and what tells its run from others:
/// its settings, its mask and `input`, which is an `input_checksum`.
FibreHeader tracking_header(const TrackOptions& options, const Grid& grid, const Mask* mask = nullptr,
                            std::uint32_t input = 0);
FibreHeader flow_header(const FlowOptions& options, const Grid& grid);

/// Of a sample of the image, and of the gradients. A fit's own tensors would not do, since they round
/// differently from one machine to the next.
std::uint32_t input_checksum(const Image& image, std::span<const Gradient> gradients = {});

}  // namespace tracta::mri
