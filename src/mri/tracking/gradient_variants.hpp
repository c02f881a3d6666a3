// The ways in which a gradient table comes to have the wrong axes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tracta/diffusion.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// The ways to flip and swap three axes. Flipping all three changes nothing.
inline constexpr std::size_t kPlainVariants = 24;

struct GradientVariant {
  /// The mended table's axes in terms of the given one's: "-x y z" or "y x z" in the axes in which it is
  /// stored, "x -y z of the voxel axes" in others, or "x y z read in world axes" for its numbers as they
  /// stand.
  std::string axes;
  /// What it does to a direction in world axes.
  Mat3 world_change{};
  /// A fibre that reaches the edge of the image or of the mask counts as unfinished, not as short.
  double mean_length_mm = 0;
};

/// First the plain variants, from the table as given on. Where the voxel axes or the world's are oblique to
/// `frame`, there follow the flips and swaps of those, and then the table read in them. One that lies within
/// a few degrees of an earlier one is left out.
std::vector<GradientVariant> gradient_variants(const Mat3& frame, const Grid& grid);

/// The angle of the turn that takes one table to the other.
double degrees_between(const GradientVariant& a, const GradientVariant& b);

std::vector<Gradient> with_variant(std::vector<Gradient> gradients, const GradientVariant& variant);

}  // namespace tracta::mri
