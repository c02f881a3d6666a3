#include "mri/tracts/weights.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/core/failure.hpp"
#include "base/core/text.hpp"
#include "mri/tracts/measures.hpp"

namespace tracta::mri {
namespace {

/// Fibres that were converted, resampled or warped to another space keep their weights, and their lengths
/// nearly in proportion. Those of other fibres hardly correlate.
bool are_of_other_fibres(std::span<const double> noted, std::span<const double> found) {
  constexpr std::size_t kFewestToTell = 16;
  constexpr double kLeastCorrelation = 0.7;
  if (noted.size() != found.size() || noted.size() < kFewestToTell) return false;
  const auto count = static_cast<double>(noted.size());
  const double noted_mean = std::accumulate(noted.begin(), noted.end(), 0.0) / count;
  const double found_mean = std::accumulate(found.begin(), found.end(), 0.0) / count;
  double both = 0, noted_squares = 0, found_squares = 0;
  for (std::size_t i = 0; i < noted.size(); ++i) {
    both += (noted[i] - noted_mean) * (found[i] - found_mean);
    noted_squares += std::pow(noted[i] - noted_mean, 2);
    found_squares += std::pow(found[i] - found_mean, 2);
  }
  // Fibres that are all about as long cannot be told apart in this way.
  return noted_squares > count * std::pow(0.15 * noted_mean, 2) &&
         both < kLeastCorrelation * std::sqrt(noted_squares * found_squares);
}

}  // namespace

void WeightNotes::note_lengths(const FibreBatch& batch) {
  for (std::size_t i = 0; i < batch.size() && lengths.size() < kNotedFibres; ++i)
    lengths.push_back(fibre_length(batch.fibre(i), CpuBackend::reference));
}

FibreSource with_weights(FibreSource source, const GivenWeights* weights, std::string fibres) {
  if (weights == nullptr) return source;
  return [source = std::move(source), weights, fibres = std::move(fibres), seen = std::size_t{0},
          found = WeightNotes()](FibreBatch& batch) mutable {
    const std::vector<double>& values = weights->values;
    bool more = source(batch);
    if (more && seen + batch.size() <= values.size()) {
      batch.weights.assign(values.data() + seen, values.data() + seen + batch.size());
      seen += batch.size();
      found.note_lengths(batch);
      return true;
    }
    for (; more; more = source(batch)) seen += batch.size();
    if (seen == values.size() && !are_of_other_fibres(weights->notes.lengths, found.lengths)) return false;
    throw file_error(
        weights->name,
        seen == values.size()
            ? fmt::format("it holds the weights of other fibres than those of {}, or of another order",
                          fibres)
            : fmt::format("it holds {}, but {} holds {}", count_of(values.size(), "weight"), fibres,
                          count_of(seen, "fibre")),
        "Give the weights of these very fibres; `tracta tracts filter --weights-out` keeps them "
        "in step with a selection");
  };
}

FibreSource validated(FibreSource source) {
  return [source = std::move(source)](FibreBatch& batch) {
    if (!source(batch)) return false;
    if (batch.offsets.empty() || !std::ranges::is_sorted(batch.offsets) ||
        batch.offsets.back() > batch.points.size())
      throw UsageError("a batch's offsets must rise, and stay within its points.");
    if (!batch.weights.empty() && batch.weights.size() != batch.size()) {
      throw UsageError(fmt::format("a batch of {} has {}.", count_of(batch.size(), "fibre"),
                                   count_of(batch.weights.size(), "weight")));
    }
    if (!std::ranges::all_of(batch.weights, is_weight))
      throw UsageError("weights must be finite, and not negative.");
    return true;
  };
}

}  // namespace tracta::mri
