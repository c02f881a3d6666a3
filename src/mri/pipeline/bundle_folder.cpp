#include "mri/pipeline/bundle_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/core/progress.hpp"
#include "base/core/result_record.hpp"
#include "base/io/byte_source.hpp"
#include "mri/pipeline/bundle_input.hpp"
#include "mri/report/bundle_section.hpp"
#include "mri/volume/brain_size.hpp"

namespace tracta::mri {
namespace {

using QualityJson = nlohmann::ordered_json;

/// As quality.json names each plot::Level.
constexpr std::array<std::string_view, 4> kLevelStatuses{"usable", "unchecked", "care", "unusable"};

std::string_view status_of_level(plot::Level level) {
  return kLevelStatuses[static_cast<std::size_t>(level)];
}

/// A folder's quality.json and report.html, of which the second may be absent.
class FolderVerdict {
 public:
  /// Refuses files that it could not revise.
  explicit FolderVerdict(const Path& folder)
      : quality_file_(folder / "quality.json"), report_file_(folder / "report.html") {
    constexpr std::size_t kMostBytes = std::size_t{1} << 30;
    constexpr std::string_view kCure = "Move it away, or run the scan again";
    try {
      quality_ = QualityJson::parse(open_file(quality_file_)->read_text(kMostBytes));
      quality_.at("checks").get_ref<QualityJson::object_t&>();
      findings();
      warnings();
    } catch (const std::logic_error&) {
      throw file_error(quality_file_, "it is not as Tracta wrote it, so the bundles' checks cannot be added",
                       kCure);
    } catch (const nlohmann::json::exception&) {
      throw file_error(quality_file_, "it is not as Tracta wrote it, so the bundles' checks cannot be added",
                       kCure);
    }
    if (!is_taken(report_file_)) return;
    report_ = open_file(report_file_)->read_text(kMostBytes);
    const std::size_t verdict = report_.find(kVerdictStart);
    if (verdict == std::string::npos || report_.find(kLastHeading, verdict) == std::string::npos)
      throw file_error(report_file_, "it is not as Tracta wrote it, so the bundles cannot be added", kCure);
  }

  /// Takes the place of what an earlier search left.
  void revise(const ScanReport& of_bundles, std::span<const std::string> new_warnings) {
    const auto is_of_bundles = [](const QualityJson& entry) {
      const std::string topic = entry.is_object() ? entry.value("topic", QualityJson()).dump() : "";
      return topic == QualityJson(kRegistrationTopic).dump() || topic == QualityJson(kBundlesTopic).dump();
    };
    QualityJson checks = QualityJson::object();
    for (const auto& [name, check] : quality_["checks"].items()) {
      if (!is_of_bundles(check)) checks[name] = check;
    }
    quality_["checks"] = checks;
    std::erase_if(quality_["findings"].get_ref<QualityJson::array_t&>(), is_of_bundles);
    for (const Check& check : of_bundles.checks) add(check);

    std::vector<std::string> all = warnings();
    std::erase_if(all, [](const std::string& warning) { return warning.starts_with(kNoBundlesWarning); });
    all.insert(all.end(), new_warnings.begin(), new_warnings.end());
    quality_["warnings"] = all;
    overall_ = plot::overall_verdict(findings(), !all.empty());
    quality_["verdict"] =
        status_of_level(overall_.level == plot::Level::unknown ? plot::Level::good : overall_.level);

    if (report_.empty()) return;
    replace_up_to_heading(report_.find(kVerdictStart), plot::verdict_html(findings(), all));
    const std::size_t section = report_.find(fmt::format("<h2>{}</h2>", kBundlesTopic));
    if (section < report_.rfind(kLastHeading)) {
      replace_up_to_heading(section, of_bundles.figures_html);
    } else {
      report_.insert(report_.rfind(kLastHeading), of_bundles.figures_html);
    }
  }

  Summary write(Outputs& outputs) const {
    outputs.create(quality_file_)
        .write(quality_.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
    if (!report_.empty()) outputs.create(report_file_).write(report_);
    return {{{"verdict", quality_["verdict"]}},
            {fmt::format("Revised {}. {} {}", (report_.empty() ? quality_file_ : report_file_).string(),
                         overall_.headline, overall_.detail)}};
  }

 private:
  /// Users' text in a report has no <, so these marks are the page's own.
  static constexpr std::string_view kVerdictStart = "<p id=\"verdict\"";
  static constexpr std::string_view kLastHeading = "<h2>How this was made</h2>";

  void replace_up_to_heading(std::size_t start, std::string_view html) {
    report_.replace(start, report_.find("<h2>", start + 1) - start, html);
  }

  std::vector<std::string> warnings() const { return quality_.at("warnings"); }

  std::vector<plot::Finding> findings() const {
    std::vector<plot::Finding> all;
    for (const QualityJson& finding : quality_.at("findings").get_ref<const QualityJson::array_t&>()) {
      const auto* const status = std::ranges::find(kLevelStatuses, finding.at("status").get<std::string>());
      if (status == kLevelStatuses.end()) throw std::out_of_range("no such status");
      all.push_back({finding.at("topic"), static_cast<plot::Level>(status - kLevelStatuses.begin()),
                     finding.at("headline"), finding.at("detail")});
    }
    return all;
  }

  void add(const Check& check) {
    for (const Measure& measure : check.measures) {
      QualityJson& entry = quality_["checks"][measure.name] = {
          {"topic", check.topic},
          {"status", status_of_level(measure.level())},
          {"figure", measure.figure ? QualityJson(to_figures(*measure.figure, 6)) : QualityJson()},
          {"unit", measure.unit},
          {"threshold", QualityJson::object()}};
      const Thresholds& limits = measure.limits;
      if (limits.care_below) entry["threshold"]["care_below"] = *limits.care_below;
      if (limits.care_above) entry["threshold"]["care_above"] = *limits.care_above;
      if (limits.unusable_below) entry["threshold"]["unusable_below"] = *limits.unusable_below;
      if (limits.unusable_above) entry["threshold"]["unusable_above"] = *limits.unusable_above;
    }
    quality_["findings"].push_back({{"topic", check.topic},
                                    {"status", status_of_level(check.level)},
                                    {"headline", check.headline},
                                    {"detail", check.detail}});
  }

  Path quality_file_, report_file_;
  QualityJson quality_;
  std::string report_;
  plot::Finding overall_;
};

void refuse_earlier_bundles(const Path& folder, const BundlePlan& plan) {
  std::vector<std::string> names{"bundles.csv", "profiles.csv"};
  for (const WantedBundle& wanted : plan.wanted) names.push_back(fmt::format("bundles/{}.tck", wanted.name));
  for (const RecordedFile& file : read_record(folder / kRecordFile).value_or(ResultRecord{}).files)
    names.push_back(file.name);
  for (const std::string& name : names) {
    if (is_bundle_file(name) && is_taken(folder / name))
      throw file_error(folder / name, "it already exists", "Add --force to replace the folder's bundles");
  }
}

}  // namespace

AddedBundles add_bundles(const Path& folder, const BundlePlan& plan, bool force, std::string_view command,
                         Job job) {
  refuse_unless_results_folder(folder);
  Outputs outputs(true);
  job.outputs = &outputs;
  job.protect(folder);
  outputs.extend_folder(folder, is_bundle_file);
  if (!force) refuse_earlier_bundles(folder, plan);
  const BundleFiles files(outputs, folder);
  std::optional<FolderVerdict> verdict;
  if (is_taken(folder / "quality.json")) verdict.emplace(folder);
  const BundleInput input = load_bundle_input(folder, plan.options, job);

  std::vector<std::string> warnings;
  Job noting = job;
  noting.execution.on_warning = [&](std::string_view message) {
    warnings.push_back(outputs.without_folders(std::string(message)));
    warn(job.execution, message);
  };
  AddedBundles added{find_bundles(input, plan, noting)};
  added.summary = added.step.summary;
  added.summary.add(files.write(added.step, job));
  if (verdict) {
    ScanReport report =
        job.timed("report", [&] { return join_sections({&added.step.section, 1}, job.execution); });
    report.figures_html += fmt::format("<p><small>This section was added by <code>{}</code>.</small></p>\n",
                                       plot::escaped(command));
    verdict->revise(report, warnings);
    added.summary.add(verdict->write(outputs));
  }
  throw_if_cancelled(job.execution);
  outputs.commit(job.execution);
  added.files = outputs.destinations();
  return added;
}

}  // namespace tracta::mri
