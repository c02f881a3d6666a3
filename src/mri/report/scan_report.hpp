// The page that tells whether a diffusion scan, and what was made of it, can be used.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "mri/report/check.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

/// What one step adds to the page.
struct Section {
  /// The heading of its figures, if it has any.
  std::string title;
  /// They stand at the top of the page.
  std::vector<Check> checks;
  /// Each gives HTML. Drawing takes most of a report's time, so all are drawn side by side.
  std::vector<std::function<std::string()>> figures;
};

struct ScanReport {
  std::vector<plot::Finding> findings() const { return {checks.begin(), checks.end()}; }

  std::vector<Check> checks;
  std::string figures_html;
};

ScanReport join_sections(std::span<const Section> sections, const Execution& execution);

/// What only the front end knows of how the results were made, in plain text.
struct Provenance {
  std::string command;
  std::vector<std::pair<std::string, double>> stage_seconds;
  std::vector<std::string> warnings;
};

std::string scan_report_html(std::string_view title, std::string_view description, const ScanReport& report,
                             std::string_view devices, const Provenance& provenance);

}  // namespace tracta::mri
