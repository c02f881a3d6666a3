// The steps of `run` for a BIDS dataset: its scans side by side, and then the cohort's tables.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mri/pipeline/run_settings.hpp"

namespace tracta::mri {

inline constexpr Bounds kMemoryBounds{0.01, 1e6};

struct StudySettings {
  /// With or without `sub-`, between commas or blanks. None stands for all.
  std::vector<std::string> subjects;
  /// For all the scans that run at once. 0 means most of what the process may use.
  double memory_gib = 0;
  /// As in StudyContext.
  std::string command;
  bool is_forced = false;
};

struct StudyResult {
  Summary summary;
  /// Names the scans that failed. Empty where none did.
  std::string failure;
};

/// The scans that were finished are kept.
class StudyCancelled : public Cancelled {};

/// Each scan's results take their names as soon as they are whole, and the cohort's at the end, so it does
/// not use a job's outputs.
StudyResult run_study(const Path& input, const Path& folder, const RunPlan& plan,
                      const StudySettings& settings, const Execution& execution);

}  // namespace tracta::mri
