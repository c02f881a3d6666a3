// What a cohort's tables and report know of its scans.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/io/natural_order.hpp"
#include "mri/report/check.hpp"

namespace tracta::mri {

/// Nothing, a finite number, or text.
using TableValue = std::variant<std::monostate, double, std::string>;

struct ValueTable {
  std::vector<std::string> columns;
  /// Each has a value for every column.
  std::vector<std::vector<TableValue>> rows;
};

/// As quality.json spells each level.
inline constexpr std::array<std::string_view, 4> kVerdictWords{"usable", "unchecked", "care", "unusable"};

inline std::string_view verdict_word(plot::Level level) {
  return kVerdictWords[static_cast<std::size_t>(level)];
}

/// The order of subjects and of sessions, in which 2 comes before 10.
inline bool is_label_before(std::string_view first, std::string_view second) {
  const std::strong_ordering order = compare_naturally(first, second, false);
  return std::is_eq(order) ? first < second : std::is_lt(order);
}

struct QualityFigure {
  Measure measure;
  /// As its run judged it, before the figure and the thresholds were rounded.
  plot::Level level = plot::Level::good;
};

struct CohortMember {
  std::string name() const { return session.empty() ? subject : subject + " (" + session + ")"; }
  bool is_unusable() const { return verdict == plot::Level::problem; }

  std::string subject;
  std::string session;
  /// The path of its own report from the cohort's folder. Empty where it has none.
  std::string report;
  /// A scan that failed has none of what follows.
  std::optional<std::string> failure;
  plot::Level verdict = plot::Level::good;
  std::vector<QualityFigure> figures;
  /// The findings that call for care or make it unusable.
  std::vector<plot::Finding> faults;
  /// Its first columns are the bundle's name and status. Empty for a scan that is left out.
  ValueTable bundles;
};

}  // namespace tracta::mri
