#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mri/volume_io/nrrd_text.hpp"
#include "tracta/diffusion.hpp"

namespace tracta::mri {

/// The table in a header's DWMRI keys (NA-MIC's convention), if it has one. `frame` takes the
/// measurement frame to world axes.
std::optional<std::vector<Gradient>> read_nrrd_gradients(const NrrdText& text, std::size_t volumes,
                                                         const Mat3& frame);

/// Whether some B-matrix holds more than its b and direction can say.
bool has_cross_terms(std::span<const Gradient> gradients);

/// The DWMRI keys, for a measurement frame that is the world's: vectors, or B-matrices where those hold more.
/// A volume without a direction gets b=0.
std::string nrrd_gradient_lines(std::span<const Gradient> gradients);

}  // namespace tracta::mri
