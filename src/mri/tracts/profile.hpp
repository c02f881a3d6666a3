// Maps along a bundle, at nodes that are evenly spaced on each fibre.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "mri/tracts/batches.hpp"
#include "mri/tracts/measures.hpp"
#include "mri/tracts/weighted_moments.hpp"

namespace tracta::mri {

struct BundleProfile {
  /// Indexed [map][node], over the fibres that have a value there, each with its weight.
  std::vector<std::vector<WeightedMoments>> maps;
  /// The world axis along which the bundle's ends lie furthest apart. Node 0 is at its low end.
  std::size_t axis = 0;
  std::uint64_t fibres = 0;
  /// Left out of `fibres`, since they have no length.
  std::uint64_t fibres_without_length = 0;
};

/// Turns each fibre to run as a profile does, and returns that profile's `axis`.
std::size_t orient_fibres(FibreBatch& bundle);

/// Reads the fibres twice: to find the bundle's direction, and to sample them turned that way.
/// `nodes` is at least 2.
BundleProfile profile_bundle(const std::function<FibreSource()>& open_source,
                             std::span<const MapSampler> maps, std::size_t nodes, const Execution& execution);

}  // namespace tracta::mri
