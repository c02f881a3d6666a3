// Joins the results of many scans: their tables, and a report that says whom to exclude.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mri/pipeline/job.hpp"
#include "mri/report/cohort.hpp"

namespace tracta::mri {

struct CohortScan {
  /// Labels, without `sub-` and `ses-`. The session may be empty.
  std::string subject;
  std::string session;
  Path folder;
  /// Without one, the folder's failure.txt is read, if it has one.
  std::optional<std::string> failure;
};

/// Each folder is a dataset's results, a subject's or a session's folder, or that of one scan. Refuses one
/// that holds no scan.
std::vector<CohortScan> find_cohort_scans(std::span<const Path> folders);

/// Puts one failure in the place of all that subject's scans, if it has any. `subject` may begin with `sub-`.
void fail_cohort_subject(std::vector<CohortScan>& scans, std::string_view subject, std::string message);

struct CohortSettings {
  /// In the tables of bundles and profiles.
  bool keep_unusable = false;
};

struct CohortStep {
  /// It names the scans that failed, are unusable or stand out.
  Summary summary;
  /// With those whose results cannot be read.
  std::size_t failed_scans = 0;
  /// What the files of these names hold.
  ValueTable quality, bundles, failures;
};

/// Claims `folder` in the job's outputs, and writes quality.csv, bundles.csv, profiles.csv, failures.csv and
/// report.html there. The order of the scans does not matter. Refuses two of one subject and session.
CohortStep write_cohort(std::vector<CohortScan> scans, const Path& folder, const CohortSettings& settings,
                        Job& job);

}  // namespace tracta::mri
