// The page that tells whom to exclude from a cohort, and shows each bundle across its scans.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "mri/report/cohort_outliers.hpp"

namespace tracta::mri {

/// The places of the scans in the cohort.
struct CohortGroups {
  std::vector<std::size_t> failed;
  std::vector<std::size_t> unusable;
  std::vector<std::size_t> care;
  /// Of those that are neither unusable nor failed.
  std::vector<std::size_t> standing_out;
};

CohortGroups group_scans(std::span<const CohortMember> scans, const CohortComparison& comparison);

/// Such as "12 scans: 9 usable, 2 to use with care, 1 failed."
std::string count_verdicts(std::size_t scans, const CohortGroups& groups);

/// Such as "Motion: 7.1 mm at most", for the findings that gave the scan its verdict.
std::string causes_of_verdict(const CohortMember& scan);

/// `keeps_unusable` says whether the tables of bundles hold the unusable scans.
std::string cohort_report_html(std::span<const CohortMember> scans, const CohortComparison& comparison,
                               bool keeps_unusable);

}  // namespace tracta::mri
