// Rigid and affine registration, within and across contrasts, by mutual information.
#pragma once

#include <vector>

#include "mri/registration/pyramid.hpp"

namespace tracta::mri {

struct LinearSearch {
  bool is_rigid = false;
  /// The sizes of the other head, over that of the sampled one, from which the search starts.
  std::vector<double> scales{1};
  /// The finest detail that counts, in the sampled image.
  double spacing_mm = 0;
  /// How many points are sampled there.
  std::size_t points = 0;
};

struct LinearMatch {
  /// From the world of the sampled image to that of the other.
  Affine affine;
  /// In nats for each point of the sampled head, of which those that the other image misses give none.
  double information = 0;
};

/// Compares the images in and just round the head of `sampled`, so the other may show more, such as a skull
/// and a neck. It starts from the headers, from the heads' centres and from their tops, each with several
/// rotations, and refines the best few.
LinearMatch match_linearly(const Pyramid& sampled, const Pyramid& other, const LinearSearch& search,
                           const Host& host);

}  // namespace tracta::mri
