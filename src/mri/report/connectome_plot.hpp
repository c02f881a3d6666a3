#pragma once

#include <string_view>

#include "base/plot/canvas.hpp"
#include "tracta/connectome.hpp"

namespace tracta::mri {

/// The matrix on a logarithmic scale of colour, with a row for each label that the image holds. Where they
/// outnumber the pixels, a pixel shows the strongest of its connections. `quantity` titles the scale.
plot::Canvas draw_connectome(const Connectome& connectome, std::string_view quantity);

}  // namespace tracta::mri
