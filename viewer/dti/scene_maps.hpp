// What the page's maps are made with.
#pragma once

#include "tracta/image.hpp"

namespace tracta::viewer {

/// The top of a map's scale, which leaves out the few wild values that noise gives: so many thousandths of
/// its positive values lie below it.
double display_high(const Image& map, int thousandths = 995);

/// Of the vectors in the first three volumes. Both are 0 where a vector is zero or not finite.
struct LengthsAndDirections {
  explicit LengthsAndDirections(const Image& vectors);

  Image lengths;
  Image directions;
};

}  // namespace tracta::viewer
