// Brings the results of one scan of a study up to date, as a job of its own that fails alone.
#pragma once

#include <cstdint>
#include <string>

#include "mri/pipeline/cohort_reading.hpp"
#include "mri/pipeline/run_settings.hpp"
#include "mri/pipeline/study_layout.hpp"

namespace tracta::mri {

/// What all the scans of a study share.
struct StudyContext {
  const RunPlan& plan;
  Path dataset;
  Path results;
  /// As the scans' records and reports show it.
  std::string command;
  /// Does even those again that are current, and replaces results of another study.
  bool is_forced = false;
};

struct ScanOutcome {
  enum class Kind : std::uint8_t { done, current, failed };

  Kind kind = Kind::failed;
  /// The verdict's words, or the error's.
  std::string account;
  /// Of one that was done.
  std::vector<std::pair<std::string, double>> stage_seconds;
};

/// The most memory that it will take, from its headers.
std::uint64_t memory_for_scan(const StudyScan& scan, const RunSettings& settings);

/// Throws only Cancelled. A failure is also written into the scan's folder, until a later run succeeds.
ScanOutcome update_scan(const StudyScan& scan, const StudyContext& study, const Execution& execution);

}  // namespace tracta::mri
