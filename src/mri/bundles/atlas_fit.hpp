// Judges a registration to an atlas by what it did not see: whether the atlas's fibres, once carried into the
// scan, run along its tensors.
#pragma once

#include <optional>

#include "mri/bundles/placed_atlas.hpp"

namespace tracta::mri {

/// Directions that have nothing to do with each other lie a median 60° apart.
inline constexpr double kDoubtfulAtlasAngleDeg = 25;
inline constexpr double kMostAtlasAngleDeg = 32;
/// Beside an adult's template, a newborn's brain has about 0.6 and a macaque's under 0.4.
inline constexpr double kLeastAtlasSizeRatio = 0.5;
inline constexpr double kMostAtlasSizeRatio = 1.5;

enum class AtlasVerdict {
  fits,
  /// The scan would fit with its gradients flipped or swapped, so the registration itself is right.
  wrong_gradients,
  wrong_size,
  no_match,
};

struct AtlasFit {
  bool is_registered() const {
    return verdict == AtlasVerdict::fits || verdict == AtlasVerdict::wrong_gradients;
  }

  AtlasVerdict verdict = AtlasVerdict::no_match;
  /// The median, over the more anisotropic half of the voxels that the atlas's fibres cross, between V1 and
  /// their main direction there. Empty where they cross too few.
  std::optional<double> angle_deg;
  std::optional<double> size_ratio;
};

/// `fa` and `v1` are float32, on the grid of the atlas's brain.
AtlasFit judge_atlas_fit(const PlacedAtlas& atlas, const Image& fa, const Image& v1);

}  // namespace tracta::mri
