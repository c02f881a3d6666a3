// The iteration of SIFT2 (Smith, Tournier, Calamante and Connelly, NeuroImage 2015).
//
// A fibre's weight is exp(F). The cost is the misfit, Σ (μ · weighted length − integral)² over the lobes, and
// a penalty for each fibre that strays from the mean F of its lobes' fibres: (F − F̄)² below it and
// (exp F − exp F̄)² above, averaged along the fibre. All fibres step at once. Each answers for its share by
// length of a lobe's misfit, and expects the lobe's other fibres to change as it does.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "mri/connectome/lobe_lengths.hpp"

namespace tracta::mri {

/// Of F in one iteration.
inline constexpr double kLongestLogStep = 1;
/// No real weight comes near these bounds on F, which keep the sums finite.
inline constexpr double kLeastLogWeight = -20;
inline constexpr double kGreatestLogWeight = 12;
inline constexpr int kMostNewtonRounds = 20;

struct SiftModel {
  const LobeLengths& lengths;
  /// Of each lobe, over μ, and so in the unit of length.
  std::vector<double> targets;
  /// Whether a lobe has fibres enough to steer them. The others count in the misfit alone.
  std::vector<bool> steers;
  /// What each fibre's penalty is multiplied by.
  double penalty_scale = 0;
};

struct SiftCost {
  double misfit = 0;
  double penalty = 0;
};

/// Takes one step from the F of each place, which is 0 at the first call. Returns the cost before the step.
using Descent = std::function<SiftCost(std::span<double> logs)>;

/// The model and the host must outlive them.
Descent reference_descent(const SiftModel& model);
Descent simd_descent(const SiftModel& model, const Host& host);

}  // namespace tracta::mri
