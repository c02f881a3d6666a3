// What the fast unringing needs to know of lines of one length.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

namespace tracta::mri {

struct LineTables {
  /// A line that is shifted by s, from −½ to ½, is a polynomial in s with this many terms, to within 1e-5.
  static constexpr std::size_t kTerms = 8;

  explicit LineTables(std::size_t voxels);

  std::size_t length;
  /// length / 2 + 1.
  std::size_t half;
  /// For each distance d below `half`, each term's weight of x[i + d] + x[i − d], or for the odd terms of
  /// x[i + d] − x[i − d].
  std::vector<std::array<float, kTerms>> shift_weights;
  /// For each frequency and then each distance below `half`, the same weights in a Hartley transform.
  /// Zeros follow, for three more frequencies.
  std::vector<std::array<float, 2>> hartley_weights;
};

}  // namespace tracta::mri
