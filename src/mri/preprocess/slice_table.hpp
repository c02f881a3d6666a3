// What was found of each acquired slice of each volume.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tracta::mri {

enum class SliceState : std::uint8_t {
  /// It holds too little brain, or its shell too few volumes.
  unjudged,
  sound,
  /// An outlier that the other volumes of its shell predict.
  predictable,
  /// An outlier of the only unweighted volume, which can only be scaled up to match its neighbours.
  scalable,
  /// The same where too little is left to scale.
  lost,
};

struct JudgedSlice {
  bool is_outlier() const { return state > SliceState::sound; }

  SliceState state = SliceState::unjudged;
  /// The share of its expected signal that it lacks.
  double loss = 0;
  /// How bright its volume is, against that volume's prediction.
  double gain = 1;
};

/// By volume, and then by slice.
using SliceTable = std::vector<std::vector<JudgedSlice>>;

inline std::size_t count_outliers(const std::vector<JudgedSlice>& slices) {
  return static_cast<std::size_t>(std::ranges::count_if(slices, &JudgedSlice::is_outlier));
}

}  // namespace tracta::mri
