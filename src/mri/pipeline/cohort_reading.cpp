#include "mri/pipeline/cohort_reading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/core/output_file.hpp"
#include "base/core/result_record.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_source.hpp"
#include "base/io/text_table.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kRunAgain = "Run this scan again";
/// Ours have 10 KiB. The parser that keeps the order of keys takes quadratic time, and recurses as it copies.
constexpr std::size_t kMaxQualityBytes = std::size_t{1} << 20;
constexpr int kMaxQualityDepth = 16;
constexpr std::size_t kMaxFailureBytes = 4000;
constexpr std::size_t kMaxScanColumns = 1000;

constexpr std::array<std::string_view, 2> kBundleKeys{"bundle", "status"};
constexpr std::array<std::string_view, 3> kProfileKeys{"bundle", "node", "map"};
constexpr std::array<std::string_view, 3> kTextColumns{"bundle", "status", "map"};
constexpr std::array<std::string_view, 14> kNumberColumns{
    "fibres", "mean_length_mm", "volume_ml", "fa", "md", "ad", "rd", "atlas_fa", "mk", "ak",
    "rk",     "node",           "mean",      "sd"};

/// A pipe of that name would block for ever.
Path regular_file(const Path& file) {
  file_bytes(file);
  return file;
}

plot::Level level_named(const std::string& word, const Path& file) {
  const auto* const found = std::ranges::find(kVerdictWords, lower_case(trimmed(word)));
  if (found == kVerdictWords.end())
    throw file_error(file, fmt::format("{} is none of usable, care and unusable", excerpt(word)), kRunAgain);
  return static_cast<plot::Level>(found - kVerdictWords.begin());
}

CohortMember read_quality(const Path& file) {
  using Json = nlohmann::ordered_json;
  const Error foreign = file_error(file, "it is damaged, or is not Tracta's", kRunAgain);
  if (file_bytes(file) > kMaxQualityBytes) throw Error(foreign);
  const auto number = [](const Json& object, const char* key) {
    return object.contains(key) && !object.at(key).is_null() ? std::optional(object.at(key).get<double>())
                                                             : std::nullopt;
  };
  try {
    Json quality = Json::parse(open_file(file)->read_text(kMaxQualityBytes),
                               [&](int depth, Json::parse_event_t, const Json&) {
                                 if (depth > kMaxQualityDepth) throw Error(foreign);
                                 return true;
                               });
    CohortMember member{.verdict = level_named(quality.at("verdict"), file)};
    if (member.verdict == plot::Level::unknown || quality["checks"].size() > kMaxScanColumns)
      throw Error(foreign);
    for (const auto& [name, check] : quality["checks"].items()) {
      const Json limits = check.value("threshold", Json::object());
      member.figures.push_back(
          {{.name = name,
            .limits = {number(limits, "care_below"), number(limits, "care_above"),
                       number(limits, "unusable_below"), number(limits, "unusable_above")},
            .figure = number(check, "figure")},
           level_named(check.value("status", "usable"), file)});
    }
    for (const Json& finding : quality["findings"]) {
      const plot::Level level = level_named(finding.at("status"), file);
      if (level > plot::Level::unknown)
        member.faults.push_back({finding.at("topic"), level, finding.at("headline")});
    }
    if (!quality["warnings"].empty()) member.faults.push_back({"Warnings", plot::Level::caution});
    return member;
  } catch (const Json::exception&) {
    throw Error(foreign);
  }
}

/// A table of one scan, whose columns get Tracta's own spellings. The first are those that it must have.
class ScanTableReader {
 public:
  ScanTableReader(const Path& file, std::span<const std::string_view> needed)
      : table_(regular_file(file), {.is_header =
                                        [&](const TableRow& row) {
                                          return row.cells.size() > 1 &&
                                                 std::ranges::all_of(needed, [&](std::string_view key) {
                                                   return std::ranges::count(row.cells, key, column_key) > 0;
                                                 });
                                        },
                                    .needs_header = true,
                                    .holds_names = true}) {
    if (table_.header().empty() || table_.header().size() > kMaxScanColumns) {
      throw file_error(file, fmt::format("it has no header with the columns {}", fmt::join(needed, ", ")),
                       kRunAgain);
    }
    for (const std::string_view key : needed) add_column(key);
    for (const std::string& name : table_.header()) {
      const std::string key = column_key(name);
      if (key == "subject" || key == "session")
        throw table_.error(fmt::format("the cohort's tables have a column {} of their own", excerpt(name)),
                           "Rename this one", table_.header_line());
      // R and pandas number the rows in a column without a name.
      if (!key.empty() && std::ranges::count(needed, key) == 0) add_column(key);
    }
  }

  const std::vector<std::string>& columns() const { return names_; }
  const TextTable& table() const { return table_; }

  /// Empty after the last.
  std::vector<TableValue> next() {
    while (table_.next()) {
      // A spreadsheet drops the quotes around a name such as #1.
      const TableRow& row = table_.row();
      const bool is_values = row.kind == RowKind::values ||
                             (row.kind == RowKind::comment && row.line > table_.header_line() &&
                              row.cells.size() == table_.header().size() && !row.text.starts_with("# "));
      if (!is_values || std::ranges::all_of(row.cells, &std::string_view::empty)) continue;
      std::vector<TableValue> values;
      values.reserve(sources_.size());
      for (std::size_t column = 0; column < sources_.size(); ++column) values.push_back(value_in(column));
      return values;
    }
    table_.check_commas();
    return {};
  }

 private:
  enum class Holds : std::uint8_t { text, numbers, either };

  void add_column(std::string_view key) {
    const std::size_t place = table_.column(key).value_or(0);
    const auto* const text = std::ranges::find(kTextColumns, key, column_key);
    const auto* const number = std::ranges::find(kNumberColumns, key, column_key);
    const Holds holds = text != kTextColumns.end()       ? Holds::text
                        : number != kNumberColumns.end() ? Holds::numbers
                                                         : Holds::either;
    names_.emplace_back(holds == Holds::text      ? *text
                        : holds == Holds::numbers ? *number
                                                  : std::string_view(table_.header()[place]));
    sources_.emplace_back(place, holds);
  }

  TableValue value_in(std::size_t column) {
    const auto [place, holds] = sources_[column];
    std::string_view cell = table_.cell(place);
    if (holds != Holds::text) {
      const std::optional<double> number = table_.number(cell);
      if (number && names_[column] == "fibres" && !whole_number(cell))
        throw table_.error(excerpt(cell) + " is no count of fibres", "Write numbers without grouping");
      if (number && std::isfinite(*number)) return *number;
      if (number || is_missing_value(cell)) return {};
    }
    if (holds == Holds::numbers) {
      throw table_.error(fmt::format("{} under {} is no number", excerpt(cell), names_[column]),
                         "Correct it, or run this scan again");
    }
    if (cell.empty()) throw table_.error(fmt::format("it has no {}", names_[column]), "Remove the row");
    // What `csv_text` put before a formula.
    if (cell.starts_with('\'') && cell.find_first_of("=+-@", 1) == 1) cell.remove_prefix(1);
    return names_[column] == "status" || names_[column] == "map" ? lower_case(cell) : std::string(cell);
  }

  TextTable table_;
  std::vector<std::string> names_;
  std::vector<std::pair<std::size_t, Holds>> sources_;
};

ValueTable read_bundle_table(const Path& file) {
  ScanTableReader reader(file, kBundleKeys);
  ValueTable bundles{reader.columns()};
  std::set<std::string> names;
  for (auto row = reader.next(); !row.empty(); row = reader.next()) {
    const auto& name = std::get<std::string>(row[0]);
    const auto& status = std::get<std::string>(row[1]);
    if (status != "found" && status != "sparse" && status != "missing") {
      throw reader.table().error(
          fmt::format("the status {} is none of found, sparse and missing", excerpt(status)),
          "Correct it, or run this scan again");
    }
    if (!names.insert(name).second)
      throw reader.table().error(fmt::format("the bundle {} has a row already", excerpt(name)), "Remove one");
    bundles.rows.push_back(std::move(row));
  }
  return bundles;
}

/// Whether the folder has that table from the run that made the rest.
bool has_current_table(const Path& file, const std::optional<ResultRecord>& record,
                       std::vector<std::string>& warnings) {
  if (record && std::ranges::count(record->older, file.filename().native()) > 0) {
    if (is_taken(file))
      warnings.push_back(
          fmt::format("{} is left out, since it is older than the scan's last run.", file.string()));
    return false;
  }
  if (!is_taken(file) && record && find_recorded(record->files, file.filename()) != nullptr)
    throw file_error(file, "its run wrote it, but it is gone", kRunAgain);
  return is_taken(file);
}

/// The other words with a slash are units such as s/mm², shares such as 1/3, and quoted cells such as
/// #DIV/0!.
bool is_path_word(std::string_view word) {
  return word.find('/') != std::string_view::npos && word.find("mm²") == std::string_view::npos &&
         !word.starts_with("'#") && word.find_first_not_of("0123456789/.,;()") != std::string_view::npos;
}

/// An absolute path may hold blanks, and so may a relative one that `is_whole_path`.
std::string clause_without_folders(std::string_view clause, bool is_whole_path) {
  std::vector<std::string> kept;
  std::optional<std::size_t> path_start = is_whole_path ? std::optional<std::size_t>(0) : std::nullopt;
  for (const std::string_view word : words(clause)) {
    if (!is_path_word(word)) {
      kept.emplace_back(word);
      continue;
    }
    const std::string_view opening = word.substr(0, word.find_first_not_of("'\"`("));
    if (word[opening.size()] == '/') path_start = kept.size();
    kept.resize(path_start.value_or(kept.size()));
    kept.push_back(std::string(opening) + last_part(word.substr(opening.size())).string());
  }
  return fmt::to_string(fmt::join(kept, " "));
}

}  // namespace

bool holds_scan_results(const Path& folder) {
  return (is_taken(folder / "quality.json") || is_taken(folder / kFailureFile)) &&
         !is_taken(folder / kSupersededFile);
}

ScanResults read_scan_results(const Path& folder) {
  if (const Path file = folder / kFailureFile; is_taken(file)) {
    const std::string message = open_file(regular_file(file))->read_text(kMaxFailureBytes);
    throw Error(trimmed(message).empty() ? "Its run failed, and gave no cause." : message);
  }
  if (!is_taken(folder / "quality.json"))
    throw Error(
        "Its folder holds no quality.json, so its run was stopped or has not ended. Run this scan again.");
  ScanResults results{read_quality(folder / "quality.json")};
  const std::optional<ResultRecord> record = read_record(folder / kRecordFile);
  if (has_current_table(folder / "bundles.csv", record, results.warnings))
    results.member.bundles = read_bundle_table(folder / "bundles.csv");
  if (has_current_table(folder / "profiles.csv", record, results.warnings))
    results.profile_columns = ScanTableReader(folder / "profiles.csv", kProfileKeys).columns();
  return results;
}

ValueTable read_scan_profiles(const Path& folder) {
  ScanTableReader reader(folder / "profiles.csv", kProfileKeys);
  ValueTable profiles{reader.columns()};
  for (auto row = reader.next(); !row.empty(); row = reader.next()) profiles.rows.push_back(std::move(row));
  return profiles;
}

std::string message_without_folders(std::string_view message) {
  std::string line = fmt::to_string(fmt::join(words(without_byte_order_mark(message)), " "));
  std::erase_if(line, [](char byte) { return (byte >= 0 && byte < ' ') || byte == '\x7f'; });
  std::string kept;
  for (std::string_view rest = line; !rest.empty();) {
    const std::size_t colon = rest.find(": ");
    // Most messages read "FILE: cause. Cure."
    const bool is_file = kept.empty() && colon != std::string_view::npos;
    const std::size_t end = std::min({colon, is_file ? colon : rest.find(". "), rest.size()});
    kept += clause_without_folders(rest.substr(0, end), is_file);
    kept += rest.substr(end, 2);
    rest.remove_prefix(std::min(end + 2, rest.size()));
  }
  return kept;
}

}  // namespace tracta::mri
