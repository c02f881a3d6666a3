#pragma once

#include <optional>
#include <vector>

#include "mri/volume_io/nrrd_text.hpp"
#include "tracta/diffusion.hpp"

namespace tracta::mri {

/// The table in a header's DWMRI keys (NA-MIC's convention), if it has one. `frame` takes the
/// measurement frame to world axes.
std::optional<std::vector<Gradient>> read_nrrd_gradients(const NrrdText& text, std::size_t volumes,
                                                         const Mat3& frame);

}  // namespace tracta::mri
