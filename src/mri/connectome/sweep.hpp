// The SIMD backend's pass over a block of fibres, which steps each and adds it to its lobes' next sums.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mri/connectome/descent.hpp"

namespace tracta::mri {

/// The sums are whole multiples of its inverse, so the order of their terms changes no bit.
inline constexpr float kSumScale = 1 << 22;

/// What a fibre reads of a lobe.
struct LobeState {
  /// The weighted length less the target.
  float excess = 0;
  float mean_log = 0;
  float exp_mean_log = 1;
  /// Of all its fibres. It is negative where the lobe does not steer.
  float length = -1;
};

/// Each thread has its own, so that what a fibre reads and what it writes share a line of the cache.
struct alignas(32) WorkingLobe {
  LobeState state;
  /// Of length times weight, and of length times F, modulo 2⁶⁴.
  std::uint64_t weight_sum = 0;
  std::uint64_t log_sum = 0;
};

/// `logs` starts at the block's first place. Returns the fibres' penalty before the step.
double sweep_block(const FibreBlock& block, float penalty_scale, WorkingLobe* lobes, double* logs,
                   std::vector<LobeState>& scratch);

}  // namespace tracta::mri
