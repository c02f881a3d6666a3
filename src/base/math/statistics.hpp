#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace tracta {

/// The value below which this share of the values lies, interpolated between neighbours. There must be
/// some values, and no NaN.
inline double quantile_of(std::vector<double> values, double share) {
  const double rank = share * static_cast<double>(values.size() - 1);
  const auto lower = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::ranges::nth_element(values, lower);
  const double beyond = rank - static_cast<double>(lower - values.begin());
  return beyond > 0 ? *lower + beyond * (*std::min_element(lower + 1, values.end()) - *lower) : *lower;
}

inline double median_of(std::vector<double> values) { return quantile_of(std::move(values), 0.5); }

}  // namespace tracta
