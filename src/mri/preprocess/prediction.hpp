// Predicts a volume from others of like weighting, by a Gaussian process over the directions (Andersson and
// Sotiropoulos, NeuroImage 122, 2015).
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tracta/diffusion.hpp"

namespace tracta::mri {

/// The weights sum to about 1.
struct Prediction {
  /// Places in the list of members.
  std::vector<std::size_t> sources;
  std::vector<float> weights;
};

/// For each of two or more volumes, from those others that are most like it. Further ones would get next to
/// no weight, and without them the cost of a volume does not grow with their number.
std::vector<Prediction> predictions_among(std::span<const Gradient> gradients,
                                          std::span<const std::size_t> members, std::size_t most_sources);

/// How alike two volumes are expected to be, from 0 to 1.
double likeness(const Gradient& a, const Gradient& b);

}  // namespace tracta::mri
