// Rigid and affine registration, within and across contrasts, by mutual information.
#pragma once

#include "mri/registration/pyramid.hpp"

namespace tracta::mri {

enum class LinearWay {
  /// From the headers, the heads' centres and their tops, each with several rotations.
  usual,
  /// From many more places, as a slab needs.
  wide,
  /// By the values as they are, for a head with no detail inside.
  by_outline,
};

struct LinearSearch {
  bool is_rigid = false;
  LinearWay way = LinearWay::usual;
  /// The size of the other head over that of the sampled one, at the start.
  double scale = 1;
  /// The finest detail that counts, in the sampled image.
  double spacing_mm = 0;
  /// How many points are sampled there.
  std::size_t points = 0;
};

/// From the world of `sampled` to that of `other`. Only the head of `sampled` is compared, so the other may
/// show more, such as a skull and a neck.
Affine match_linearly(const Pyramid& sampled, const Pyramid& other, const LinearSearch& search,
                      const Host& host);

}  // namespace tracta::mri
