// What the page's maps are made with.
#pragma once

#include "mri/volume/samples.hpp"

namespace tracta::viewer {

/// The top of a map's scale, which leaves out the few wild values that noise gives: so many thousandths of
/// its positive values lie below it.
double display_high(const Image& map, int thousandths = 995);
/// The same for its negative values, and 0 without any.
double display_low(const Image& map);

/// With 0 where it is not finite.
mri::FloatImage finite_volume(const Image& image, std::size_t volume);

/// Of the vectors in the first three volumes. Both are 0 where a vector is zero or not finite.
struct LengthsAndDirections {
  explicit LengthsAndDirections(const Image& vectors);

  Image lengths;
  Image directions;
};

}  // namespace tracta::viewer
