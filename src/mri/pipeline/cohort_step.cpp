#include "mri/pipeline/cohort_step.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/core/progress.hpp"
#include "base/core/result_folder.hpp"
#include "base/core/text.hpp"
#include "base/core/threads.hpp"
#include "base/io/csv.hpp"
#include "base/io/text_table.hpp"
#include "mri/pipeline/cohort_reading.hpp"
#include "mri/report/cohort_report.hpp"

namespace tracta::mri {
namespace {

/// The columns of a joined table. Names that differ only in letter case or punctuation are one column.
class JoinedColumns {
 public:
  /// These keep their places.
  explicit JoinedColumns(std::vector<std::string> first) : names_(std::move(first)), fixed_(names_.size()) {
    std::ranges::transform(names_, std::back_inserter(keys_), column_key);
  }

  /// A new column goes after the one that it follows in its own table.
  void add(std::span<const std::string> names) {
    std::size_t next = fixed_;
    for (const std::string& name : names) {
      const std::size_t place = place_of(name);
      if (place < names_.size()) {
        next = std::max(place + 1, fixed_);
        continue;
      }
      names_.insert(names_.begin() + static_cast<std::ptrdiff_t>(next), name);
      keys_.insert(keys_.begin() + static_cast<std::ptrdiff_t>(next++), column_key(name));
    }
  }

  const std::vector<std::string>& names() const { return names_; }

  /// The scan's rows under these columns, of which the first two take its subject and session.
  void append(const CohortMember& scan, ValueTable table, std::vector<std::vector<TableValue>>& rows) const {
    std::vector<std::size_t> places;
    places.reserve(table.columns.size());
    for (const std::string& name : table.columns) places.push_back(place_of(name));
    if (std::ranges::count(places, names_.size()) > 0)
      throw Error("Its results changed while they were read. Join the cohort again.");
    for (std::vector<TableValue>& values : table.rows) {
      std::vector<TableValue>& row = rows.emplace_back(names_.size());
      for (std::size_t column = 0; column < places.size(); ++column)
        row[places[column]] = std::move(values[column]);
      row[0] = scan.subject;
      row[1] = scan.session;
    }
  }

 private:
  std::size_t place_of(std::string_view name) const {
    return static_cast<std::size_t>(std::ranges::find(keys_, column_key(name)) - keys_.begin());
  }

  std::vector<std::string> names_;
  std::vector<std::string> keys_;
  std::size_t fixed_;
};

std::string csv_rows(std::span<const std::vector<TableValue>> rows) {
  std::string text;
  // Profiles repeat a few names thousands of times.
  std::unordered_map<std::string_view, std::string> cells{{"", ""}};
  for (const std::vector<TableValue>& row : rows) {
    for (const TableValue& value : row) {
      if (const auto* number = std::get_if<double>(&value)) text += csv_number(*number);
      if (const auto* name = std::get_if<std::string>(&value)) {
        const auto [cell, is_new] = cells.try_emplace(*name);
        if (is_new) cell->second = csv_text(*name);
        text += cell->second;
      }
      text += &value == &row.back() ? '\n' : ',';
    }
  }
  return text;
}

std::string csv_header(const std::vector<std::string>& columns) {
  return csv_rows(std::array{std::vector<TableValue>(columns.begin(), columns.end())});
}

void write_value_table(OutputFile& file, const ValueTable& table) {
  file.write(csv_header(table.columns));
  file.write(csv_rows(table.rows));
}

void sort_and_refuse_twins(std::vector<CohortScan>& scans) {
  if (scans.empty()) throw UsageError("a cohort needs at least one scan.");
  std::ranges::stable_sort(scans, [](const CohortScan& a, const CohortScan& b) {
    return a.subject == b.subject ? is_label_before(a.session, b.session)
                                  : is_label_before(a.subject, b.subject);
  });
  const auto twin = std::ranges::adjacent_find(scans, [](const CohortScan& a, const CohortScan& b) {
    return a.subject == b.subject && a.session == b.session;
  });
  if (twin == scans.end()) return;
  throw file_error(std::next(twin)->folder,
                   fmt::format("it has the same subject and session as {}", twin->folder.string()),
                   "Leave one out, or give it another name, such as through a link");
}

/// Within the cohort's folder it follows the names, so that a link to a subject's results moves with them.
std::string path_of_report(const Path& scan, const Path& cohort) {
  if (scan.empty() || !is_taken(scan / "report.html")) return "";
  const Path named =
      absolute(scan).lexically_normal().lexically_relative(absolute(cohort).lexically_normal());
  std::error_code unreadable;
  const bool is_within =
      !named.empty() && *named.begin() != ".." && equivalent(cohort / named, scan, unreadable);
  return ((is_within ? named : relative(scan, cohort, unreadable)) / "report.html").string();
}

/// Whatever `work` finds wrong with a scan's results fails that scan alone.
void unless_failed(ScanResults& results, const std::function<void()>& work) {
  if (results.member.failure) return;
  try {
    work();
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    results = {{results.member.subject, results.member.session, "", message_without_folders(error.what())}};
  }
}

std::vector<ScanResults> read_scans(std::span<const CohortScan> scans, const Path& folder,
                                    const CohortSettings& settings, Job& job) {
  std::vector<ScanResults> all(scans.size());
  for (std::size_t index = 0; index < scans.size(); ++index) {
    const CohortScan& scan = scans[index];
    all[index].member = {scan.subject, scan.session};
    if (scan.failure) all[index].member.failure = message_without_folders(*scan.failure);
    unless_failed(all[index], [&] { job.protect(scan.folder); });
  }
  Progress progress(job.execution, "Reading the scans", scans.size());
  parallel_for(thread_count(job.execution), scans.size(), [&](std::size_t index, unsigned /*worker*/) {
    unless_failed(all[index], [&] {
      ScanResults results = read_scan_results(scans[index].folder);
      results.member.subject = scans[index].subject;
      results.member.session = scans[index].session;
      results.member.report = path_of_report(scans[index].folder, folder);
      if (results.member.is_unusable() && !settings.keep_unusable) {
        results.member.bundles = {};
        results.profile_columns.clear();
      }
      all[index] = std::move(results);
    });
    progress.advance(1);
  });
  for (const ScanResults& results : all) {
    for (const std::string& warning : results.warnings) warn(job.execution, warning);
  }
  return all;
}

/// Streams them, and fails the scans whose profiles cannot be read.
void join_profiles(std::span<const CohortScan> scans, std::span<ScanResults> results, OutputFile& file,
                   const Execution& execution) {
  JoinedColumns columns({"subject", "session", "bundle", "node", "map", "mean", "sd"});
  for (const ScanResults& scan : results) columns.add(scan.profile_columns);
  file.write(csv_header(columns.names()));
  const unsigned workers = thread_count(execution);
  std::vector<std::pair<std::size_t, std::string>> slots(pipeline_slots(workers));
  std::size_t next = 0;
  Progress progress(execution, "Joining the profiles", scans.size());
  const auto compute = [&](std::size_t slot, unsigned /*worker*/) {
    const std::size_t index = slots[slot].first;
    if (results[index].profile_columns.empty()) return;
    unless_failed(results[index], [&] {
      std::vector<std::vector<TableValue>> rows;
      columns.append(results[index].member, read_scan_profiles(scans[index].folder), rows);
      slots[slot].second = csv_rows(rows);
    });
  };
  run_pipeline(workers, {.read =
                             [&](std::size_t slot) {
                               slots[slot] = {next, ""};
                               return next++ < scans.size();
                             },
                         .compute = compute,
                         .write =
                             [&](std::size_t slot) {
                               file.write(slots[slot].second);
                               progress.advance(1);
                               return true;
                             }});
}

ValueTable quality_row(const CohortMember& scan) {
  ValueTable table{{"verdict"}, {{std::string(verdict_word(scan.verdict))}}};
  for (const auto& [measure, level] : scan.figures) {
    table.columns.push_back(measure.name);
    table.rows[0].push_back(measure.figure ? TableValue(*measure.figure) : TableValue());
  }
  return table;
}

ValueTable joined_table(std::span<const CohortMember> scans, std::vector<std::string> first_columns,
                        const std::function<ValueTable(const CohortMember&)>& table_of) {
  JoinedColumns columns(std::move(first_columns));
  for (const CohortMember& scan : scans) columns.add(table_of(scan).columns);
  ValueTable joined{columns.names()};
  for (const CohortMember& scan : scans) columns.append(scan, table_of(scan), joined.rows);
  return joined;
}

Summary cohort_summary(std::span<const CohortMember> scans, const CohortComparison& comparison,
                       const CohortSettings& settings, const Path& folder) {
  // The files and --json have them all.
  constexpr std::size_t kMostLines = 20;
  const CohortGroups groups = group_scans(scans, comparison);
  Summary summary{{{"scans", scans.size()}},
                  {fmt::format("Joined {}", count_verdicts(scans.size(), groups))}};
  const auto list = [&](const char* key, std::string_view words, const std::vector<std::size_t>& places,
                        const std::function<std::string(std::size_t)>& cause) {
    auto& listed = summary.figures[key] = nlohmann::ordered_json::array();
    for (const std::size_t place : places) {
      listed.push_back(
          {{"subject", scans[place].subject}, {"session", scans[place].session}, {"cause", cause(place)}});
      if (listed.size() <= kMostLines)
        summary.lines.push_back(fmt::format("{}: {}: {}", words, scans[place].name(), cause(place)));
    }
    if (places.size() > kMostLines)
      summary.lines.push_back(fmt::format("{}: {} more.", words, with_commas(places.size() - kMostLines)));
  };
  list("failed", "Failed", groups.failed,
       [&](std::size_t place) { return scans[place].failure.value_or(""); });
  list("unusable", settings.keep_unusable ? "Unusable, but kept" : "Unusable, and left out", groups.unusable,
       [&](std::size_t place) { return causes_of_verdict(scans[place]); });
  list("standing_out", "Far from the rest", groups.standing_out,
       [&](std::size_t place) { return fmt::format("{}.", fmt::join(comparison.remarks[place], "; ")); });
  summary.lines.push_back(fmt::format("Wrote quality.csv, bundles.csv, profiles.csv, failures.csv and {}.",
                                      (folder / "report.html").string()));
  if (std::ranges::any_of(scans, [](const CohortMember& scan) {
        return is_altered_by_type_guessing(scan.subject) || is_altered_by_type_guessing(scan.session);
      })) {
    summary.lines.emplace_back(
        "Load the columns subject and session as text, or R, pandas and spreadsheets will change labels such "
        "as 01.");
  }
  return summary;
}

}  // namespace

CohortStep write_cohort(std::vector<CohortScan> scans, const Path& folder, const CohortSettings& settings,
                        Job& job) {
  sort_and_refuse_twins(scans);
  Outputs& outputs = *job.outputs;
  outputs.hold_folder(folder);
  if (holds_scan_results(folder))
    throw file_error(folder, "it holds the results of one scan, which a cohort's do not replace",
                     "Choose another folder");
  refuse_other_kind(folder, ResultKind::cohort);
  outputs.claim_folder(folder);
  OutputFile &quality = outputs.create(folder / "quality.csv"),
             &bundles = outputs.create(folder / "bundles.csv"),
             &profiles = outputs.create(folder / "profiles.csv"),
             &failures = outputs.create(folder / "failures.csv"),
             &report = outputs.create(folder / "report.html");

  return job.timed("cohort", [&] {
    std::vector<ScanResults> results = read_scans(scans, folder, settings, job);
    join_profiles(scans, results, profiles, job.execution);
    std::vector<CohortMember> members;
    members.reserve(results.size());
    for (ScanResults& scan : results) members.push_back(std::move(scan.member));

    CohortStep step;
    step.quality = joined_table(members, {"subject", "session", "verdict"}, [](const CohortMember& scan) {
      return scan.failure ? ValueTable{} : quality_row(scan);
    });
    step.bundles = joined_table(members,
                                {"subject", "session", "bundle", "status", "fibres", "mean_length_mm",
                                 "volume_ml", "fa", "md", "ad", "rd", "atlas_fa"},
                                &CohortMember::bundles);
    step.failures = joined_table(members, {"subject", "session", "message"}, [](const CohortMember& scan) {
      return scan.failure ? ValueTable{{"message"}, {{*scan.failure}}} : ValueTable{};
    });
    step.failed_scans = step.failures.rows.size();
    write_value_table(quality, step.quality);
    write_value_table(bundles, step.bundles);
    write_value_table(failures, step.failures);

    const CohortComparison comparison = compare_scans(members, std::span(step.quality.columns).subspan(3));
    report.write(cohort_report_html(members, comparison, settings.keep_unusable));
    step.summary = cohort_summary(members, comparison, settings, folder);
    return step;
  });
}

}  // namespace tracta::mri
