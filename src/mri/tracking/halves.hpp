// Half fibres, and how they are joined into whole ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "mri/volume/regions.hpp"
#include "tracta/fibres.hpp"

namespace tracta::mri {

struct Halves {
  struct Half {
    /// The index in `points` of its seed.
    std::size_t first = 0;
    /// With the seed.
    std::uint32_t points = 0;
  };

  /// For seed i, the forward half at 2i and the backward one at 2i + 1.
  std::vector<Half> halves;
  /// A half's points lie `stride` apart, so that lanes can write side by side. The rest is scratch.
  std::vector<Point> points;
  std::size_t stride = 1;
};

struct JoinRules {
  /// Of a whole fibre. One with fewer steps is dropped. One with more is cut to what it would be had both
  /// halves grown a step in turn, the forward one first.
  std::uint32_t min_steps;
  std::uint32_t max_steps;
  RegionFilter filter;
  /// Where steps differ in length, a shorter fibre is dropped too. Otherwise 0.
  double min_length_mm = 0;
};

/// Replaces `fibres` with those that are kept, each from the end of its backward half to the end of its
/// forward one, and `seeds` with the seed of each.
void join_halves(const Halves& halves, const JoinRules& rules, FibreBatch& fibres,
                 std::vector<std::uint32_t>& seeds);

}  // namespace tracta::mri
