#include "viewer/dti/dissection.hpp"

#include <algorithm>
#include <cmath>

#include "mri/tracts/batches.hpp"
#include "tracta/error.hpp"

namespace tracta::viewer {
namespace {

constexpr std::size_t kFibresOfATask = 1024;

/// Without points, a box that meets no other.
FibreFacts box_of(std::span<const Point> fibre) {
  Point low{INFINITY, INFINITY, INFINITY};
  Point high{-INFINITY, -INFINITY, -INFINITY};
  for (const auto [x, y, z] : fibre) {
    low = {std::min(low.x, x), std::min(low.y, y), std::min(low.z, z)};
    high = {std::max(high.x, x), std::max(high.y, y), std::max(high.z, z)};
  }
  return {low, high};
}

void measure(std::span<const Point> fibre, const mri::MapSampler& map, std::vector<float>& samples,
             FibreFacts& facts) {
  samples.resize(fibre.size());
  map.sample(fibre, samples.data(), CpuBackend::simd);
  facts.length_mm = mri::fibre_length(fibre, CpuBackend::simd);
  facts.values = mri::finite_moments(samples, CpuBackend::simd);
}

/// Calls `work` with ranges that together are all below `count`.
void in_tasks(std::size_t count, const Execution& execution,
              const std::function<void(std::size_t, std::size_t)>& work) {
  parallel_for(thread_count(execution), (count + kFibresOfATask - 1) / kFibresOfATask,
               [&](std::size_t task, unsigned /*worker*/) {
                 throw_if_cancelled(execution);
                 work(task * kFibresOfATask, std::min(count, (task + 1) * kFibresOfATask));
               });
}

mri::FibreSelection selection_of(const std::vector<RequestRegion>& include,
                                 const std::vector<RequestRegion>& exclude,
                                 const mri::SelectionOptions& lengths) {
  if (lengths.min_length > lengths.max_length) throw UsageError("the minimum length is above the maximum.");
  return {{regions_of(include), regions_of(exclude), lengths.min_length, lengths.max_length}, {}};
}

}  // namespace

HeldFibres::HeldFibres(const FibreSource& source, std::size_t expected_points, const mri::MapSampler& map,
                       const Execution& execution) {
  sample.expect(expected_points);
  for (FibreBatch batch; source(batch); throw_if_cancelled(execution)) {
    for (std::size_t index = 0; index < batch.size(); ++index) sample.add(batch.fibre(index));
    total += batch.size();
  }
  facts.resize(sample.fibres().size());
  in_tasks(facts.size(), execution, [&](std::size_t first, std::size_t end) {
    std::vector<float> samples;
    for (std::size_t index = first; index < end; ++index) {
      facts[index] = box_of(sample.fibres().fibre(index));
      measure(sample.fibres().fibre(index), map, samples, facts[index]);
    }
  });
}

std::size_t HeldFibres::bytes() const {
  return sample.fibres().points.capacity() * sizeof(Point) +
         facts.size() * (sizeof(FibreFacts) + sizeof(std::size_t));
}

void KeptFibres::add(std::span<const Point> fibre, const FibreFacts& facts) {
  figures.lengths_mm.add(facts.length_mm);
  figures.values.add(facts.values);
  drawn.add(fibre);
}

Dissection::Dissection(const RequestRegions& regions, const mri::SelectionOptions& lengths)
    : regions_(regions),
      selection_(selection_of(regions.include, regions.exclude, lengths)),
      without_exclusions_(selection_of(regions.include, {}, lengths)) {
  if (regions.seed) throw UsageError("a file's fibres take regions to include or exclude, and no seed.");
}

bool Dissection::keeps(std::span<const Point> fibre, const FibreFacts& facts) const {
  const auto is_near = [&](const RequestRegion& region) {
    const auto& [low, high] = region.around;
    return facts.low.x <= high[0] && facts.high.x >= low[0] && facts.low.y <= high[1] &&
           facts.high.y >= low[1] && facts.low.z <= high[2] && facts.high.z >= low[2];
  };
  if (!std::ranges::all_of(regions_.include, is_near)) return false;
  return (std::ranges::any_of(regions_.exclude, is_near) ? selection_ : without_exclusions_).keeps(fibre);
}

void Dissection::choose(const HeldFibres& held, KeptFibres& kept, const Execution& execution) const {
  const FibreBatch& fibres = held.sample.fibres();
  std::vector<std::uint8_t> is_kept(fibres.size());
  in_tasks(fibres.size(), execution, [&](std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index)
      is_kept[index] = keeps(fibres.fibre(index), held.facts[index]) ? 1 : 0;
  });
  kept.drawn.expect(fibres.points.size());
  for (std::size_t index = 0; index < fibres.size(); ++index) {
    if (is_kept[index] != 0) kept.add(fibres.fibre(index), held.facts[index]);
  }
}

void Dissection::choose(const FibreSource& source, const mri::MapSampler& map, KeptFibres& kept,
                        const Execution& execution) const {
  using Chosen = std::vector<std::pair<std::size_t, FibreFacts>>;
  const auto compute = [&](const FibreBatch& batch, Chosen& chosen) {
    chosen.clear();
    std::vector<float> samples;
    for (std::size_t index = 0; index < batch.size(); ++index) {
      FibreFacts facts = box_of(batch.fibre(index));
      if (!keeps(batch.fibre(index), facts)) continue;
      measure(batch.fibre(index), map, samples, facts);
      chosen.emplace_back(index, facts);
    }
  };
  mri::reduce_batches<Chosen>(source, execution, compute, [&](const FibreBatch& batch, const Chosen& chosen) {
    for (const auto& [index, facts] : chosen) kept.add(batch.fibre(index), facts);
  });
}

}  // namespace tracta::viewer
