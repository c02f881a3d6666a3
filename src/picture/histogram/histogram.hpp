#pragma once

#include <functional>
#include <memory>

#include "picture/pixels/pixel_bands.hpp"
#include "tracta/histogram.hpp"

namespace tracta::picture {

/// Of a picture that streams through, such as `open_picture` gives. `open` is called a second time if a
/// device that `auto` chose fails.
Histogram histogram_of_bands(const std::function<std::unique_ptr<BandSource>()>& open, Channels channels,
                             const Execution& execution);

}  // namespace tracta::picture
