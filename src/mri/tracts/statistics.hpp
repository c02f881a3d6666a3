#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mri/tracts/batches.hpp"
#include "mri/tracts/measures.hpp"

namespace tracta::mri {

struct BundleStatistics {
  /// Of each fibre, in millimetres.
  Moments lengths;
  std::uint64_t points = 0;
  /// For each map, over the points at which it has a value.
  std::vector<Moments> maps;
};

BundleStatistics measure_bundle(const FibreSource& source, std::span<const MapSampler> maps,
                                const Execution& execution);

}  // namespace tracta::mri
