// A check of a scan: a finding in words, with the figures and thresholds on which it rests.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/plot/html.hpp"

namespace tracta::mri {

/// A figure that equals a threshold passes it.
struct Thresholds {
  std::optional<double> care_below;
  std::optional<double> care_above;
  std::optional<double> unusable_below;
  std::optional<double> unusable_above;
};

struct Measure {
  plot::Level level() const;
  bool is_faulty() const { return level() > plot::Level::unknown; }

  /// As quality.json has it.
  std::string name;
  std::string unit;
  Thresholds limits;
  /// Empty where the scan does not allow it.
  std::optional<double> figure;
};

struct Check : plot::Finding {
  std::vector<Measure> measures;
};

/// As grave as the gravest of the measures that have a figure.
Check judged(std::string topic, std::vector<Measure> measures, std::string headline, std::string detail);
/// `reason` is a sentence.
Check unchecked(std::string topic, std::vector<Measure> measures, std::string reason);

}  // namespace tracta::mri
