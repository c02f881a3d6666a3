#include "mri/tracts/statistics.hpp"

#include <fmt/core.h>

#include "base/core/text.hpp"

namespace tracta::mri {

BundleStatistics measure_bundle(const FibreSource& source, std::span<const MapSampler> maps,
                                const Execution& execution) {
  struct Share {
    WeightedMoments lengths;
    std::vector<WeightedMoments> maps;
    std::vector<float> values;
  };
  const CpuBackend backend = choose_cpu_backend(execution);
  const auto measure = [&](const FibreBatch& batch, Share& share) {
    share.lengths = {};
    for (std::size_t i = 0; i < batch.size(); ++i)
      share.lengths.add(fibre_length(batch.fibre(i), backend), batch.weight(i));
    share.maps.clear();
    for (const MapSampler& map : maps) {
      share.values.resize(batch.points.size());
      map.sample(batch.points, share.values.data(), backend);
      WeightedMoments& moments = share.maps.emplace_back();
      if (batch.weights.empty()) moments.add(finite_moments(share.values, backend), 1);
      for (std::size_t i = 0; i < batch.weights.size(); ++i) {
        const auto values = std::span(share.values).subspan(batch.offsets[i], batch.fibre(i).size());
        moments.add(finite_moments(values, backend), batch.weights[i]);
      }
    }
  };
  BundleStatistics total{.maps = std::vector<WeightedMoments>(maps.size())};
  reduce_batches<Share>(source, execution, measure, [&](const FibreBatch& batch, const Share& share) {
    total.lengths.add(share.lengths);
    total.points += batch.points.size();
    for (std::size_t i = 0; i < maps.size(); ++i) total.maps[i].add(share.maps[i]);
  });
  return total;
}

void warn_of_single_fibre(const Execution& execution, std::string_view bundle, std::uint64_t fibres) {
  if (fibres != 1) return;
  warn(execution, fmt::format("{}: it holds only one fibre, whose measures say little of a tract.", bundle));
}

void warn_of_missing_samples(const Execution& execution, std::string_view bundle, std::string_view map,
                             std::uint64_t sampled, std::uint64_t wanted) {
  if (sampled == wanted) return;
  warn(execution,
       fmt::format(
           "{}: {} of {} points lie outside the map {}, or beside a voxel without a value, and are left out.",
           bundle, with_commas(wanted - sampled), with_commas(wanted), excerpt(map)));
}

}  // namespace tracta::mri
