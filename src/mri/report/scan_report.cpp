#include "mri/report/scan_report.hpp"

#include <fmt/format.h>

#include "base/core/progress.hpp"
#include "base/core/threads.hpp"

namespace tracta::mri {

ScanReport join_sections(std::span<const Section> sections, const Execution& execution) {
  ScanReport report;
  std::vector<const std::function<std::string()>*> figures;
  std::vector<std::string> parts;
  for (const Section& section : sections) {
    report.checks.insert(report.checks.end(), section.checks.begin(), section.checks.end());
    for (const auto& figure : section.figures) {
      const bool is_first = &figure == section.figures.data();
      parts.push_back(is_first ? fmt::format("<h2>{}</h2>\n", plot::escaped(section.title)) : "");
      figures.push_back(&figure);
    }
  }
  Progress progress(execution, "Drawing the report", parts.size());
  parallel_for(thread_count(execution), parts.size(), [&](std::size_t part, unsigned /*worker*/) {
    parts[part] += (*figures[part])();
    progress.advance(1);
  });
  report.figures_html = fmt::to_string(fmt::join(parts, ""));
  return report;
}

std::string scan_report_html(std::string_view title, std::string_view description, const ScanReport& report,
                             std::string_view devices, const Provenance& provenance) {
  std::vector<std::string> times;
  double total = 0;
  for (const auto& [stage, seconds] : provenance.stage_seconds) {
    times.push_back(fmt::format("{} {:.2f} s", plot::escaped(stage), seconds));
    total += seconds;
  }
  const std::string record = fmt::format(
      "<h2>How this was made</h2>\n<table "
      "id=\"provenance\">\n<tr><th>Command<td><code>{}</code>\n<tr><th>Version<td>Tracta {}\n"
      "<tr><th>Device<td>{}\n<tr><th>Time<td>{:.2f} s: {}\n<tr><th>Warnings<td>{}\n</table>\n",
      plot::escaped(provenance.command), TRACTA_VERSION, plot::escaped(devices), total,
      fmt::join(times, ", "), provenance.warnings.empty() ? "None" : "At the top of this page");
  return plot::page_html(
      title, description,
      plot::verdict_html(report.findings(), provenance.warnings) + report.figures_html + record);
}

}  // namespace tracta::mri
