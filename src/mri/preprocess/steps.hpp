// The steps of cleaning, in their order.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace tracta::mri {

enum class CleanStep : std::size_t { denoise, unring, distortion, motion, bias };

inline constexpr std::array<std::string_view, 5> kCleanStepNames{"denoise", "unring", "distortion", "motion",
                                                                 "bias"};

/// One for each step.
template <class Value>
struct PerStep : std::array<Value, kCleanStepNames.size()> {
  Value& of(CleanStep step) { return (*this)[static_cast<std::size_t>(step)]; }
  const Value& of(CleanStep step) const { return (*this)[static_cast<std::size_t>(step)]; }
};

struct StepOutcome {
  bool has_run = false;
  /// What it did, or why it was left out, in whole sentences.
  std::string account;
};

}  // namespace tracta::mri
