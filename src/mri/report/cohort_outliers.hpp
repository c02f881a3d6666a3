// Which scans stand out from the rest of a cohort. docs/cohorts.md gives the rule.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "mri/report/cohort.hpp"

namespace tracta::mri {

/// One figure of quality, or one measure of one bundle, across the scans.
struct CohortSeries {
  /// Empty for a figure of quality.
  std::string bundle;
  std::string measure;
  /// For each scan, and NaN where it has none.
  std::vector<double> values;
  /// NaN where no scan has a value.
  double median = 0;
  /// The scans that stand out, in rising order.
  std::vector<std::size_t> outliers;
};

struct CohortComparison {
  /// One for each of the names given, in their order.
  std::vector<CohortSeries> figures;
  /// Those that any scan has a value for, measure by measure.
  std::vector<CohortSeries> bundles;
  /// For each scan, how it stands out, in words such as "median FA is 0.12 against a median of 0.24".
  std::vector<std::vector<std::string>> remarks;
};

CohortComparison compare_scans(std::span<const CohortMember> scans,
                               std::span<const std::string> figure_names);

/// To three figures, but with all the digits before the point.
std::string rounded_figure(double value);
/// Such as "FA" for fa, and "mean length (mm)" for mean_length_mm.
std::string measure_words(const std::string& name);

}  // namespace tracta::mri
