#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "mri/tracts/batches.hpp"
#include "mri/tracts/measures.hpp"
#include "mri/tracts/weighted_moments.hpp"

namespace tracta::mri {

/// Where fibres have weights, each point has that of its fibre.
struct BundleStatistics {
  /// Of each fibre, in millimetres.
  WeightedMoments lengths;
  std::uint64_t points = 0;
  /// For each map, over the points at which it has a value.
  std::vector<WeightedMoments> maps;
};

BundleStatistics measure_bundle(const FibreSource& source, std::span<const MapSampler> maps,
                                const Execution& execution);

/// What a user should know of a bundle's measures. `bundle` and `map` are their names in the warnings.
void warn_of_single_fibre(const Execution& execution, std::string_view bundle, std::uint64_t fibres);
void warn_of_missing_samples(const Execution& execution, std::string_view bundle, std::string_view map,
                             std::uint64_t sampled, std::uint64_t wanted);

}  // namespace tracta::mri
