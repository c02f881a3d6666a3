// What a user asks of `dwi clean`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/core/option_table.hpp"
#include "mri/pipeline/fit_step.hpp"
#include "mri/preprocess/steps.hpp"

namespace tracta::mri {

struct StepChoice {
  /// At most one list is given, of names in any letter case between commas or blanks.
  explicit StepChoice(const std::optional<std::string>& only = {},
                      const std::optional<std::string>& skip = {});

  PerStep<bool> is_wanted{};
  /// The steps were named one by one, so there is no verdict.
  bool is_only = false;
};

/// In seconds. A larger number is in milliseconds by mistake.
inline constexpr Bounds kReadoutBounds{0, kMaxReadoutSeconds, true};

struct CleanSettings {
  StepChoice steps;
  /// BIDS's `j-` and the like, or two letters such as `AP`, in place of what the scan says.
  std::optional<std::string> phase_encoding;
  std::optional<double> readout_seconds;
  std::optional<std::size_t> slice_axis;
  /// Whether a reversed series is looked for where none is given.
  bool finds_reversed = true;
  /// Where the first unweighted volume has the brain.
  RegionSource mask{"auto"};
  TableCheck table_check = TableCheck::mend;
};

}  // namespace tracta::mri
