// Finds the slices that lost signal, as they do when the head moves during their weighting, and replaces them
// (after Andersson and others, NeuroImage 141, 2016).
#pragma once

#include <cstddef>
#include <vector>

#include "mri/preprocess/displacements.hpp"

namespace tracta::mri {

enum class SliceState : std::uint8_t {
  /// It holds too little brain, or its shell too few volumes.
  unjudged,
  sound,
  replaced,
  /// Of the only unweighted volume, which nothing predicts: it was scaled up to match its neighbours.
  rescaled,
  /// The same where too little was left to scale.
  lost,
};

struct JudgedSlice {
  bool is_outlier() const { return state > SliceState::sound; }

  SliceState state = SliceState::unjudged;
  /// The share of its expected signal that it lacked.
  double loss = 0;
};

/// A slice with less brain than this says too little of its signal.
inline constexpr std::size_t kLeastJudgedVoxels = 250;

/// By volume, and then by acquired slice.
using SliceTable = std::vector<std::vector<JudgedSlice>>;

/// Changes the outliers in the series. `brain` is in the reference, and a slice is judged from `least_voxels`
/// of it.
SliceTable replace_outlier_slices(const Series& series, const Mask& brain, const Displacements& displacements,
                                  std::size_t least_voxels, const Host& host);

/// Predicts the replaced slices once more, after the poses have changed.
void renew_replaced_slices(const Series& series, const Mask& brain, const Displacements& displacements,
                           const SliceTable& table, const Host& host);

std::size_t count_outliers(const std::vector<JudgedSlice>& slices);

}  // namespace tracta::mri
