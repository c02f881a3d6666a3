// A weight for each fibre of a file, such as SIFT2 gives.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "mri/tracts/batches.hpp"

namespace tracta::mri {

struct GivenWeights {
  /// What messages call them.
  std::string name;
  std::vector<double> values;
};

/// Not negative, and finite even as float32.
inline bool is_weight(double value) { return value >= 0 && value <= std::numeric_limits<float>::max(); }

/// Gives each batch its share of the weights, which must outlive the source. It throws, with both counts,
/// unless there is one for each fibre. `fibres` is what that message calls them. Null weights change nothing.
FibreSource with_weights(FibreSource source, const GivenWeights* weights, std::string fibres);

/// For a source that a caller of the library wrote: throws UsageError at a batch whose parts do not agree.
FibreSource validated(FibreSource source);

}  // namespace tracta::mri
