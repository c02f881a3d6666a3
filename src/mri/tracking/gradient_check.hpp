// Finds a gradient table whose axes are flipped or swapped. Such a table leaves FA as it is, but turns the
// tensors off their bundles, so that fibres end early (Jeurissen, Leemans and Sijbers, 2014).
#pragma once

#include <cstddef>
#include <vector>

#include "mri/tracking/gradient_variants.hpp"
#include "tracta/execution.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

enum class GradientVerdict { right, wrong, unclear };

struct GradientCheck {
  /// The variants that were traced, longest fibres first.
  std::vector<GradientVariant> ranking;
  /// The place of the table as given.
  std::size_t given = 0;
  /// The place of the table to use: `given`, unless the verdict is `wrong`.
  std::size_t chosen = 0;
  /// The best variant's mean length over that of the next one that is not just a little turned from it.
  double lead = 1;
  GradientVerdict verdict = GradientVerdict::unclear;
  /// The table as given is clearly not the right one. With the verdict `unclear`, the scan cannot tell which
  /// is.
  bool given_is_beaten = false;
  /// Seeds traced for each variant. None where the scan has almost no anisotropy, or one slice.
  std::size_t seeds = 0;
};

/// `quick` stops as soon as the table as given clearly leads, or no table will. `full` gives the same
/// verdict, and measures the lengths from all seeds.
enum class CheckDepth { quick, full };

/// `tensor` is fitted with the table as given, and is zero outside its mask. `frame` takes the axes in
/// which the table is stored to world axes. It runs on the CPU.
GradientCheck check_gradients(const Image& tensor, const Mat3& frame, const Execution& execution,
                              CheckDepth depth = CheckDepth::quick);

}  // namespace tracta::mri
