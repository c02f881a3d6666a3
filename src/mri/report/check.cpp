#include "mri/report/check.hpp"

#include <algorithm>
#include <cmath>

namespace tracta::mri {

plot::Level Measure::level() const {
  if (!figure) return plot::Level::unknown;
  const auto is_within = [&](std::optional<double> low, std::optional<double> high) {
    return *figure >= low.value_or(-INFINITY) && *figure <= high.value_or(INFINITY);
  };
  if (!is_within(limits.unusable_below, limits.unusable_above)) return plot::Level::problem;
  return is_within(limits.care_below, limits.care_above) ? plot::Level::good : plot::Level::caution;
}

Check judged(std::string topic, std::vector<Measure> measures, std::string headline, std::string detail) {
  plot::Level level = plot::Level::good;
  for (const Measure& measure : measures) {
    if (measure.figure) level = std::max(level, measure.level());
  }
  return {{std::move(topic), level, std::move(headline), std::move(detail)}, std::move(measures)};
}

Check unchecked(std::string topic, std::vector<Measure> measures, std::string reason) {
  return {{std::move(topic), plot::Level::unknown, "Not checked", std::move(reason)}, std::move(measures)};
}

}  // namespace tracta::mri
