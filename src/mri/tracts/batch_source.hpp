// For fibres that are all in memory.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "tracta/fibres.hpp"

namespace tracta::mri {

/// Gives the batch once. It must outlive the source.
inline FibreSource source_of_batch(const FibreBatch& fibres) {
  return [&fibres, is_left = true](FibreBatch& batch) mutable {
    if (is_left) batch = fibres;
    return std::exchange(is_left, false);
  };
}

/// To a batch without weights.
inline void append_fibre(FibreBatch& batch, std::span<const Point> fibre) {
  batch.points.insert(batch.points.end(), fibre.begin(), fibre.end());
  batch.end_fibre();
}

/// At most that many fibres, taken evenly, without their weights.
inline FibreBatch thinned_fibres(const FibreBatch& fibres, std::size_t most) {
  const std::size_t count = std::min(fibres.size(), most);
  FibreBatch some;
  for (std::size_t i = 0; i < count; ++i) append_fibre(some, fibres.fibre(i * fibres.size() / count));
  return some;
}

}  // namespace tracta::mri
