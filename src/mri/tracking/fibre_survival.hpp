// How far fibres run, where some leave the image before they end, and how sure a difference in that is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tracta::mri {

/// A half fibre is followed no further than this.
inline constexpr std::size_t kSurvivalSteps = 40;

struct HalfFate {
  /// The steps that it was seen to take.
  std::uint8_t steps = 0;
  /// Whether the next one failed. If not, it went out of sight, and might have gone on.
  bool ended = false;
};

/// The mean steps of a half fibre, by Kaplan and Meier's estimate.
double mean_steps(std::span<const HalfFate> fates);

/// The logarithm of that mean, with each group that has a half left out in turn. `groups` numbers each
/// half's.
std::vector<double> jackknifed_log_steps(std::span<const HalfFate> fates,
                                         std::span<const std::uint8_t> groups);

/// The standard error of the difference between two such logarithms. Infinite with fewer than `least_groups`.
double jackknife_error(std::span<const double> first, std::span<const double> second,
                       std::size_t least_groups);

}  // namespace tracta::mri
