#include "mri/tracts/weights.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/failure.hpp"
#include "base/core/text.hpp"

namespace tracta::mri {

FibreSource with_weights(FibreSource source, const GivenWeights* weights, std::string fibres) {
  if (weights == nullptr) return source;
  return [source = std::move(source), weights, fibres = std::move(fibres),
          seen = std::size_t{0}](FibreBatch& batch) mutable {
    const std::vector<double>& values = weights->values;
    bool more = source(batch);
    if (more && seen + batch.size() <= values.size()) {
      batch.weights.assign(values.data() + seen, values.data() + seen + batch.size());
      seen += batch.size();
      return true;
    }
    for (; more; more = source(batch)) seen += batch.size();
    if (seen == values.size()) return false;
    throw file_error(weights->name,
                     fmt::format("it holds {}, but {} holds {}", count_of(values.size(), "weight"), fibres,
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
