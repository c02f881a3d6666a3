// Finds a gradient table whose axes are flipped or swapped. Such a table leaves FA as it is, but turns the
// tensors off their bundles, so that fibres end early (Jeurissen, Leemans and Sijbers, 2014).
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tracta/diffusion.hpp"
#include "tracta/execution.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// One of the 24 ways to flip and swap a table's axes. Flipping all three changes nothing.
struct GradientVariant {
  /// The mended table's axes in terms of the given one's, such as "-x y z" or "y x z".
  std::string axes;
  /// What it does to a direction in world axes.
  Mat3 world_change{};
  double mean_length_mm = 0;
};

enum class GradientVerdict { right, wrong, unclear };

struct GradientCheck {
  /// Longest fibres first.
  std::vector<GradientVariant> ranking;
  /// The place of the table as given.
  std::size_t given = 0;
  /// The place of the table to use: the first, or the table as given where that is not clearly beaten.
  std::size_t chosen = 0;
  /// The first variant's mean length over the second's.
  double lead = 1;
  GradientVerdict verdict = GradientVerdict::unclear;
  /// Seeds traced for each variant.
  std::size_t seeds = 0;
};

/// On a slab, whose faces cut the true fibres short, a wrong table has led by 1.14. On whole heads the right
/// one leads by 1.8.
inline constexpr double kClearLead = 1.3;

/// `tensor` is fitted with the table as given, and is zero outside the brain. `frame` takes the axes in
/// which the table is stored to world axes. It runs on the CPU.
GradientCheck check_gradients(const Image& tensor, const Mat3& frame, const Execution& execution);

std::vector<Gradient> with_variant(std::vector<Gradient> gradients, const GradientVariant& variant);

}  // namespace tracta::mri
