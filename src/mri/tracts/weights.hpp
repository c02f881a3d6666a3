// A weight for each fibre of a file, such as SIFT2 gives.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "mri/tracts/batches.hpp"

namespace tracta::mri {

/// What a file of weights says beside them.
struct WeightNotes {
  /// Adds those of the batch's lengths for which there is room.
  void note_lengths(const FibreBatch& batch);

  static constexpr std::size_t kNotedFibres = 64;

  std::optional<double> mu;
  /// Of the first fibres, in millimetres. Tractograms of a study often have one size, and these tell them
  /// apart.
  std::vector<double> lengths;
};

struct GivenWeights {
  /// What messages call them.
  std::string name;
  std::vector<double> values;
  WeightNotes notes;
};

/// Not negative, and finite even as float32.
inline bool is_weight(double value) { return value >= 0 && value <= std::numeric_limits<float>::max(); }

/// Gives each batch its share of the weights, which must outlive the source. It throws, with both counts,
/// unless there is one for each fibre, and also where the notes are of other fibres. `fibres` is what that
/// message calls them. Null weights change nothing.
FibreSource with_weights(FibreSource source, const GivenWeights* weights, std::string fibres);

/// For a source that a caller of the library wrote: throws UsageError at a batch whose parts do not agree.
FibreSource validated(FibreSource source);

}  // namespace tracta::mri
