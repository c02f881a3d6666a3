// Reads what a run left in one scan's folder, also after a spreadsheet has saved its tables.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/failure.hpp"
#include "mri/report/cohort.hpp"

namespace tracta::mri {

inline constexpr std::string_view kFailureFile = "failure.txt";

/// Marks results whose series a later run has grouped into other scans.
inline constexpr std::string_view kSupersededFile = "superseded.txt";

/// Whether it has a quality.json or a failure.txt, and has not been superseded.
bool holds_scan_results(const Path& folder);

struct ScanResults {
  /// Without its names and its report.
  CohortMember member;
  /// Empty for a scan without profiles, whose rows are too many to keep for a whole cohort.
  std::vector<std::string> profile_columns;
  std::vector<std::string> warnings;
};

/// Throws Error for results that cannot be read, and with the message in failure.txt.
ScanResults read_scan_results(const Path& folder);

ValueTable read_scan_profiles(const Path& folder);

/// The message in one line, with each path in it cut down to its last part, since reports are mailed.
std::string message_without_folders(std::string_view message);

}  // namespace tracta::mri
