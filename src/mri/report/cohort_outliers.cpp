#include "mri/report/cohort_outliers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>

#include "base/core/text.hpp"
#include "base/math/statistics.hpp"

namespace tracta::mri {
namespace {

constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t kFewestToCompare = 3;
/// In fewer scans, a quartile may be an outlier itself.
constexpr std::size_t kFewestForQuartiles = 12;
/// In scans.
constexpr std::size_t kPooledWeight = 30;
/// From the median to a quartile of a normal distribution, in standard deviations.
constexpr double kQuartileDistance = 0.6745;

struct LeastRatio {
  std::string_view name;
  double ratio;
};

/// Healthy heads differ by less than these factors, however alike the few of one cohort happen to be.
constexpr std::array<LeastRatio, 9> kBundleRatios{{{"fa", 1.15},
                                                   {"md", 1.15},
                                                   {"ad", 1.15},
                                                   {"rd", 1.2},
                                                   {"mk", 1.2},
                                                   {"ak", 1.2},
                                                   {"rk", 1.3},
                                                   {"mean_length_mm", 1.5},
                                                   {"volume_ml", 4}}};
constexpr std::array<LeastRatio, 6> kFigureRatios{{{"median_fa", 1.2},
                                                   {"median_md", 1.15},
                                                   {"brain_volume_ml", 1.4},
                                                   {"signal_to_noise", 1.6},
                                                   {"fibres", 2},
                                                   {"distortion_mm", 3}}};
constexpr double kOtherFigureRatio = 1.3;

std::optional<double> least_ratio(std::span<const LeastRatio> ratios, std::string_view name) {
  const auto found = std::ranges::find(ratios, name, &LeastRatio::name);
  return found == ratios.end() ? std::nullopt : std::optional(found->ratio);
}

/// Values are compared as the logarithms of value + offset, since most are skewed to the right.
struct OutlierRule {
  double logarithm(double value) const { return std::log(std::max(value + offset, 1e-30)); }

  double offset = 0;
  double least_ratio = 1;
  bool marks_low = true;
  bool marks_high = true;
};

/// Of the logarithms. Each spread would be the standard deviation of a normal sample.
struct RobustSpread {
  std::size_t count = 0;
  double centre = 0;
  double overall = 0;
  double below = 0;
  double above = 0;
};

std::vector<double> known_values(const CohortSeries& series) {
  std::vector<double> known = series.values;
  std::erase_if(known, [](double value) { return std::isnan(value); });
  return known;
}

RobustSpread spread_of(const CohortSeries& series, const OutlierRule& rule) {
  std::vector<double> values = known_values(series);
  if (values.size() < kFewestToCompare) return {};
  for (double& value : values) value = rule.logarithm(value);
  RobustSpread spread{values.size(), median_of(values)};
  // A cohort of two protocols has a small median deviation, but a far quartile.
  if (values.size() >= kFewestForQuartiles) {
    spread.below = (spread.centre - quantile_of(values, 0.25)) / kQuartileDistance;
    spread.above = (quantile_of(values, 0.75) - spread.centre) / kQuartileDistance;
  }
  for (double& value : values) value = std::abs(value - spread.centre);
  // The median deviation of a small sample falls short.
  const auto count = static_cast<double>(values.size());
  spread.overall = median_of(values) / kQuartileDistance * count / (count - 0.8);
  return spread;
}

void mark_outliers(CohortSeries& series, const OutlierRule& rule, const RobustSpread& spread) {
  if (spread.count == 0) return;
  // A scan has a hundred chances to stand out, and the spread of a few scans is uncertain.
  const double deviations = 5 + 6 / static_cast<double>(spread.count);
  for (const int side : {-1, 1}) {
    if (!(side < 0 ? rule.marks_low : rule.marks_high)) continue;
    const double limit =
        std::max(std::log(rule.least_ratio),
                 deviations * std::max(spread.overall, side < 0 ? spread.below : spread.above));
    for (std::size_t scan = 0; scan < series.values.size(); ++scan) {
      const double value = series.values[scan];
      if (!std::isnan(value) && side * (rule.logarithm(value) - spread.centre) > limit)
        series.outliers.push_back(scan);
    }
  }
  std::ranges::sort(series.outliers);
}

/// The thresholds tell which side of a figure is the bad one.
OutlierRule rule_for(const Measure& measure) {
  const std::optional<double> low = measure.limits.care_below ? measure.limits.care_below
                                                              : measure.limits.unusable_below,
                              high = measure.limits.care_above ? measure.limits.care_above
                                                               : measure.limits.unusable_above;
  // A measure of damage is 0 in a perfect scan, and matters only once it nears its threshold.
  if (high && !low) return {.offset = *high > 0 ? *high : 1, .least_ratio = 1.5, .marks_low = false};
  return {.least_ratio = least_ratio(kFigureRatios, measure.name).value_or(kOtherFigureRatio),
          .marks_high = high || !low};
}

void set_median(CohortSeries& series) {
  const std::vector<double> known = known_values(series);
  series.median = known.empty() ? kNoValue : median_of(known);
}

std::vector<CohortSeries> figure_series(std::span<const CohortMember> scans,
                                        std::span<const std::string> names) {
  std::vector<CohortSeries> all;
  for (const std::string& name : names) {
    CohortSeries series{.measure = name, .values = std::vector(scans.size(), kNoValue)};
    OutlierRule rule;
    for (std::size_t scan = 0; scan < scans.size(); ++scan) {
      for (const auto& [measure, level] : scans[scan].figures) {
        if (measure.name != name || !measure.figure) continue;
        series.values[scan] = *measure.figure;
        rule = rule_for(measure);
      }
    }
    set_median(series);
    mark_outliers(series, rule, spread_of(series, rule));
    all.push_back(std::move(series));
  }
  return all;
}

/// Of each bundle, in the order in which they first appear.
std::vector<CohortSeries> gather_measure(std::span<const CohortMember> scans, const std::string& measure) {
  std::vector<CohortSeries> all;
  std::map<std::string_view, std::size_t> places;
  for (std::size_t scan = 0; scan < scans.size(); ++scan) {
    const auto& [columns, rows] = scans[scan].bundles;
    const auto column = static_cast<std::size_t>(std::ranges::find(columns, measure) - columns.begin());
    if (column == columns.size()) continue;
    for (const std::vector<TableValue>& row : rows) {
      const auto& bundle = std::get<std::string>(row[0]);
      const auto [place, is_new] = places.try_emplace(bundle, all.size());
      if (is_new) all.push_back({bundle, measure, std::vector(scans.size(), kNoValue)});
      const double* value = std::get_if<double>(&row[column]);
      if (value != nullptr && std::get<std::string>(row[1]) == "found")
        all[place->second].values[scan] = *value;
    }
  }
  std::ranges::for_each(all, set_median);
  std::erase_if(all, [](const CohortSeries& series) { return std::isnan(series.median); });
  return all;
}

/// In a small cohort a bundle's own spread is mostly chance. So it is drawn towards the median bundle's, as
/// variances are in a moderated t-test, and never counts as less than that.
void mark_bundles(std::span<CohortSeries> bundles, const OutlierRule& rule) {
  std::vector<RobustSpread> spreads;
  std::vector<double> overall;
  for (const CohortSeries& series : bundles) {
    spreads.push_back(spread_of(series, rule));
    if (spreads.back().count > 0) overall.push_back(spreads.back().overall);
  }
  if (overall.empty()) return;
  const double pooled = median_of(overall);
  for (std::size_t bundle = 0; bundle < bundles.size(); ++bundle) {
    RobustSpread& spread = spreads[bundle];
    const double own_share =
        static_cast<double>(spread.count) / static_cast<double>(spread.count + kPooledWeight);
    const double own = std::max(spread.overall, pooled);
    spread.overall = std::sqrt(std::lerp(pooled * pooled, own * own, own_share));
    mark_outliers(bundles[bundle], rule, spread);
  }
}

std::string against_median(const CohortSeries& series, std::size_t scan) {
  return fmt::format("{} against a median of {}", rounded_figure(series.values[scan]),
                     rounded_figure(series.median));
}

/// One remark for each scan, however many of its bundles stand out in this measure.
void remark_on_bundles(std::span<const CohortSeries> bundles, std::span<std::vector<std::string>> remarks) {
  std::map<std::size_t, std::vector<const CohortSeries*>> by_scan;
  for (const CohortSeries& series : bundles) {
    for (const std::size_t scan : series.outliers) by_scan[scan].push_back(&series);
  }
  for (const auto& [scan, marked] : by_scan) {
    const CohortSeries& first = *marked.front();
    remarks[scan].push_back(fmt::format(
        "{} of {} is {}{}", measure_words(first.measure), first.bundle, against_median(first, scan),
        marked.size() > 1 ? fmt::format(", and stands out in {}", count_of(marked.size() - 1, "more bundle"))
                          : ""));
  }
}

}  // namespace

CohortComparison compare_scans(std::span<const CohortMember> scans,
                               std::span<const std::string> figure_names) {
  CohortComparison comparison{.figures = figure_series(scans, figure_names)};
  comparison.remarks.resize(scans.size());
  for (const CohortSeries& series : comparison.figures) {
    for (const std::size_t scan : series.outliers) {
      comparison.remarks[scan].push_back(
          fmt::format("{} is {}", measure_words(series.measure), against_median(series, scan)));
    }
  }
  for (const auto& [measure, ratio] : kBundleRatios) {
    std::vector<CohortSeries> bundles = gather_measure(scans, std::string(measure));
    mark_bundles(bundles, {.least_ratio = ratio});
    remark_on_bundles(bundles, comparison.remarks);
    std::ranges::move(bundles, std::back_inserter(comparison.bundles));
  }
  return comparison;
}

std::string rounded_figure(double value) {
  return std::abs(value) >= 100 && std::abs(value) < 1e9 ? fmt::format("{:.0f}", value)
                                                         : fmt::format("{:.3g}", value);
}

std::string measure_words(const std::string& name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kSpellings{{{"fa", "FA"},
                                                                                     {"md", "MD"},
                                                                                     {"ad", "AD"},
                                                                                     {"rd", "RD"},
                                                                                     {"mk", "MK"},
                                                                                     {"ak", "AK"},
                                                                                     {"rk", "RK"},
                                                                                     {"percent", "%"},
                                                                                     {"cm2", "cm²"}}};
  std::vector<std::string_view> parts = split(name, '_');
  for (std::string_view& part : parts) {
    for (const auto& [plain, spelled] : kSpellings) part = part == plain ? spelled : part;
  }
  const std::string_view last = parts.back();
  if (parts.size() == 1 ||
      !(last == "mm" || last == "ml" || last == "%" || last == "cm²" || last == "degrees"))
    return fmt::to_string(fmt::join(parts, " "));
  parts.pop_back();
  return fmt::format("{} ({})", fmt::join(parts, " "), last == "ml" ? "mL" : last);
}

}  // namespace tracta::mri
