#include "capsule/io/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/text_table.hpp"
#include "capsule/io/zone_list.hpp"
#include "capsule/model/zones.hpp"
#include "picture/video/video.hpp"

namespace tracta::capsule {
namespace {

constexpr std::size_t kMaxManifestBytes = std::size_t{256} << 20;
constexpr std::size_t kMaxVideoNameBytes = 4096;

enum ManifestColumn { kVideoColumn, kFirstColumn, kLastColumn, kZoneColumn, kPatientColumn };
constexpr std::array<std::string_view, 5> kManifestColumns{"video", "first_frame", "last_frame", "zone",
                                                           "patient"};
constexpr std::array<std::string_view, 4> kPatientKeys{"patient", "patientid", "subject", "subjectid"};

/// Of the four columns that must be there.
template <class Cells>
std::vector<std::string_view> missing_columns(const Cells& header) {
  std::vector<std::string_view> missing(kManifestColumns.begin(), kManifestColumns.begin() + kPatientColumn);
  std::erase_if(missing,
                [&](auto name) { return std::ranges::count(header, column_key(name), column_key) > 0; });
  return missing;
}

/// A header with one name wrong is found too, so that the error can name it.
TextTable open_manifest(const Path& path) {
  return {path,
          {.is_header = [](const TableRow& row) { return missing_columns(row.cells).size() <= 1; },
           .needs_header = true,
           .holds_names = true,
           .max_bytes = kMaxManifestBytes}};
}

/// A whole number that a spreadsheet wrote, such as 1200, 1200.0, 1,200 or 1 200, where decimals follow
/// `decimal_mark`.
std::optional<std::int64_t> sheet_integer(std::string text, char decimal_mark) {
  if (text.size() > 64) return std::nullopt;
  // R writes 100000 as 1e+05.
  if (text.find_first_of("eE") != std::string::npos) return whole_number(text);
  for (const std::string_view gap : {"\u00A0", "\u202F", "\u2019"}) replace_all(text, gap, " ");
  if (const std::size_t mark = text.find(decimal_mark); mark != std::string::npos) {
    if (text.find_first_not_of('0', mark + 1) != std::string::npos) return std::nullopt;
    text.resize(mark);
  }
  const std::size_t first = text.find_first_of(".,' ");
  if (first == std::string::npos) return parse_integer(text);
  const std::vector<std::string_view> groups = split(text, text[first]);
  const bool is_grouped =
      first >= 1 && first <= 3 && text.front() != '0' &&
      std::all_of(groups.begin() + 1, groups.end(), [](auto group) { return group.size() == 3; });
  return is_grouped ? parse_integer(fmt::format("{}", fmt::join(groups, ""))) : std::nullopt;
}

struct ManifestRow {
  std::size_t line;
  std::size_t width;
  /// Its first cell, where that begins with #.
  std::string marked;
  std::array<std::string, kManifestColumns.size()> cells;
};

class ManifestReader {
 public:
  explicit ManifestReader(const Path& path) : path_(path), table_(open_manifest(path)) {
    if (const auto missing = missing_columns(table_.header()); !missing.empty()) {
      throw error(table_.header_line(),
                  fmt::format("its header has no column {}", fmt::join(missing, " and no column ")),
                  "Begin the table with video,first_frame,last_frame,zone and, if you have it, patient");
    }
    for (std::size_t column = 0; column < kPatientColumn; ++column)
      places_[column] = table_.column(column_key(kManifestColumns[column]));
    places_[kPatientColumn] = table_.column(kPatientKeys);
  }

  Manifest read(const Execution& execution) {
    std::vector<ManifestRow> rows;
    while (table_.next()) {
      throw_if_cancelled(execution);
      const TableRow& row = table_.row();
      if (row.line < table_.header_line() || (row.kind != RowKind::values && row.kind != RowKind::comment))
        continue;
      ManifestRow kept{row.line, row.cells.size(),
                       std::string(table_.cell(0).starts_with('#') ? table_.cell(0) : "")};
      std::ranges::transform(places_, kept.cells.begin(), [&](auto place) { return table_.cell(place); });
      const bool may_be_comment = row.kind == RowKind::comment || !kept.marked.empty();
      if (may_be_comment && !zone_in_cell(kept.cells[kZoneColumn])) continue;
      if (std::all_of(kept.cells.begin(), kept.cells.begin() + kPatientColumn,
                      std::mem_fn(&std::string::empty)))
        continue;
      learn_marks(rows.emplace_back(std::move(kept)));
    }
    for (const ManifestRow& row : rows) {
      throw_if_cancelled(execution);
      if (!is_comment(row)) add(row);
    }
    return finish(execution);
  }

 private:
  Error error(std::size_t line, std::string_view cause, std::string_view cure) const {
    return table_.error(cause, cure, line);
  }

  /// A frame such as 1,199 shows what the comma in 20,000 means.
  void learn_marks(const ManifestRow& row) {
    has_plain_row_ |= row.marked.empty();
    for (const ManifestColumn column : {kFirstColumn, kLastColumn}) {
      const bool by_point = sheet_integer(row.cells[column], '.').has_value();
      if (by_point != sheet_integer(row.cells[column], ',').has_value())
        (by_point ? points_are_decimal_ : commas_are_decimal_) = true;
    }
  }

  void add(const ManifestRow& row) {
    const std::size_t line = row.line;
    const auto cell = [&](ManifestColumn column) -> const std::string& { return row.cells[column]; };
    if (row.width > table_.header().size()) throw table_.width_error(row.width, line);
    for (const ManifestColumn column : {kVideoColumn, kFirstColumn, kLastColumn, kZoneColumn}) {
      if (cell(column).empty()) {
        throw error(line, fmt::format("it has no {}", kManifestColumns[column]),
                    "Fill in every row, or start the line with # if it is a comment");
      }
    }
    const std::uint64_t first = frame_number(line, kFirstColumn, cell(kFirstColumn));
    const std::uint64_t last = frame_number(line, kLastColumn, cell(kLastColumn));
    if (last < first) {
      throw error(line, fmt::format("its last frame {} is before its first frame {}", last, first),
                  "Correct the range");
    }
    const std::optional<Zone> zone = zone_in_cell(cell(kZoneColumn));
    if (!zone)
      throw error(line, excerpt(cell(kZoneColumn)) + " is no zone", fmt::format("Use {}", kZoneChoices));

    LabelledVideo& video = video_named(line, cell(kVideoColumn));
    set_patient(line, video, cell(kPatientColumn));
    video.ranges.push_back({{first, last + 1}, *zone, line});
  }

  Manifest finish(const Execution& execution) {
    if (videos_.empty())
      throw error(table_.header_line(), "no row follows the header", "Give a row for each range");
    Manifest manifest{path_};
    for (auto& [key, video] : videos_) {
      std::ranges::stable_sort(video.ranges, {},
                               [](const LabelledRange& range) { return range.frames.first; });
      check_overlaps(video);
      manifest.videos.push_back(std::move(video));
    }
    const auto unnamed = std::ranges::count(manifest.videos, "", &LabelledVideo::patient);
    if (unnamed > 0 && unnamed < std::ssize(manifest.videos)) {
      warn(execution,
           fmt::format("{}: no patient is named for {} of its videos, so each counts as another's.",
                       path_.string(), unnamed));
    }
    return manifest;
  }

  /// A row may be commented out, but the name of a video or of a patient may begin with # too.
  bool is_comment(const ManifestRow& row) const {
    const std::string& first = row.marked;
    if (first.empty()) return false;
    const auto is_first = [&](ManifestColumn column) { return places_[column] == 0U; };
    if (is_first(kFirstColumn) || is_first(kLastColumn)) return true;
    std::error_code missing;
    if (is_first(kVideoColumn) && exists(path_.parent_path() / first, missing)) return false;
    if (!has_plain_row_) return false;
    if (first == "#" || first.starts_with("# ") || first.starts_with("##")) return true;
    if (is_first(kVideoColumn) ? exists(path_.parent_path() / first.substr(1), missing)
                               : first.find_first_of("0123456789") == std::string::npos) {
      return true;
    }
    throw error(
        row.line, fmt::format("the # of {} may start a comment, or be part of a name", excerpt(first)),
        is_first(kVideoColumn) ? "Put a blank after the # of a comment, or correct the video's path"
                               : "Put a blank after the # of a comment, or make video the first column");
  }

  std::uint64_t frame_number(std::size_t line, ManifestColumn column, const std::string& cell) const {
    std::optional<std::int64_t> number = sheet_integer(cell, '.');
    const std::optional<std::int64_t> by_comma = sheet_integer(cell, ',');
    if (number && by_comma && number != by_comma && points_are_decimal_ == commas_are_decimal_) {
      throw error(line,
                  fmt::format("its {} {} may be {} or {}", kManifestColumns[column], excerpt(cell), *number,
                              *by_comma),
                  "Write it with no point or comma");
    }
    if (!number || (by_comma && commas_are_decimal_)) number = by_comma;
    if (number && *number >= 0 && static_cast<std::uint64_t>(*number) < picture::kMaxVideoFrames)
      return *number;
    throw error(
        line, fmt::format("its {} {} is not a frame number", kManifestColumns[column], excerpt(cell)),
        fmt::format("Write a whole number from 0 to {}, in plain digits", picture::kMaxVideoFrames - 1));
  }

  /// Different spellings of one path are one video.
  LabelledVideo& video_named(std::size_t line, const std::string& name) {
    LabelledVideo*& known = by_name_[name];
    if (known != nullptr) return *known;
    if (name.size() > kMaxVideoNameBytes) throw error(line, "its video's name is too long", "Correct it");
    std::error_code failure;
    Path path = path_.parent_path() / name;
    if (!exists(path, failure)) {
      std::string from_windows = name;
      std::ranges::replace(from_windows, '\\', '/');
      path = path_.parent_path() / from_windows;
    }
    const Path key = canonical(path, failure);
    known = &videos_.try_emplace(failure ? path.lexically_normal() : key, LabelledVideo{name, path})
                 .first->second;
    return *known;
  }

  void set_patient(std::size_t line, LabelledVideo& video, const std::string& patient) const {
    if (video.patient.empty()) video.patient = patient;
    if (patient.empty() || lower_case(patient) == lower_case(video.patient)) return;
    throw error(line,
                fmt::format("it gives {} the patient {}, and a line above gives it {}", excerpt(video.name),
                            excerpt(patient), excerpt(video.patient)),
                "Give each video one patient");
  }

  void check_overlaps(const LabelledVideo& video) const {
    const auto pair = std::ranges::adjacent_find(
        video.ranges, [](const auto& a, const auto& b) { return b.frames.first < a.frames.end; });
    if (pair == video.ranges.end()) return;
    const auto [above, below] = std::ranges::minmax(pair[0], pair[1], {}, &LabelledRange::line);
    throw error(below.line,
                fmt::format("its frames {} to {} of {} overlap the frames {} to {} on line {}",
                            below.frames.first, below.frames.end - 1, excerpt(video.name), above.frames.first,
                            above.frames.end - 1, above.line),
                "List each frame once; a range includes its last frame");
  }

  const Path& path_;
  TextTable table_;
  std::array<std::optional<std::size_t>, kManifestColumns.size()> places_;
  /// Some row does not begin with #.
  bool has_plain_row_ = false;
  bool points_are_decimal_ = false;
  bool commas_are_decimal_ = false;
  std::map<Path, LabelledVideo> videos_;
  std::map<std::string, LabelledVideo*> by_name_;
};

}  // namespace

std::vector<std::vector<std::size_t>> videos_by_patient(const Manifest& manifest) {
  std::vector<std::vector<std::size_t>> patients;
  std::map<std::string, std::vector<std::size_t>> named;
  for (std::size_t video = 0; video < manifest.videos.size(); ++video) {
    const std::string& patient = manifest.videos[video].patient;
    (patient.empty() ? patients.emplace_back() : named[lower_case(patient)]).push_back(video);
  }
  for (auto& [name, videos] : named) patients.push_back(std::move(videos));
  return patients;
}

bool is_manifest(const Path& path) {
  std::error_code ignored;
  try {
    return is_regular_file(path, ignored) && missing_columns(open_manifest(path).header()).empty();
  } catch (const Error&) {
    return false;
  }
}

Manifest read_manifest(const Path& path, const Execution& execution) {
  return ManifestReader(path).read(execution);
}

}  // namespace tracta::capsule
