#include "capsule/io/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_source.hpp"
#include "base/io/sheet_records.hpp"
#include "capsule/model/zones.hpp"
#include "picture/video/video.hpp"

namespace tracta::capsule {
namespace {

constexpr std::size_t kMaxManifestBytes = std::size_t{256} << 20;
/// The header is sought in so much of the text.
constexpr std::size_t kManifestHeadBytes = std::size_t{64} << 10;
constexpr std::size_t kMaxVideoNameBytes = 4096;

enum ManifestColumn { kVideoColumn, kFirstColumn, kLastColumn, kZoneColumn, kPatientColumn };
constexpr std::array<std::string_view, 5> kManifestColumns{"video", "first_frame", "last_frame", "zone",
                                                           "patient"};

/// For each of kManifestColumns, the cells that name it, in any case and with or without gaps.
using ColumnPlaces = std::array<std::vector<std::size_t>, kManifestColumns.size()>;

ColumnPlaces column_places(const std::vector<std::string>& cells) {
  const auto letters = [](std::string_view name) {
    std::string kept = lower_case(name);
    std::erase_if(kept, [](char byte) { return (byte < 'a' || byte > 'z') && (byte < '0' || byte > '9'); });
    return kept;
  };
  ColumnPlaces places;
  std::vector<std::size_t> subjects;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    const std::string name = letters(cells[cell]);
    for (std::size_t column = 0; column < places.size(); ++column) {
      if (name == letters(kManifestColumns[column]) || (column == kPatientColumn && name == "patientid"))
        places[column].push_back(cell);
    }
    if (name == "subject" || name == "subjectid") subjects.push_back(cell);
  }
  if (places[kPatientColumn].empty()) places[kPatientColumn] = subjects;
  return places;
}

struct ManifestHeader {
  char separator = ',';
  std::size_t line = 0;
  ColumnPlaces places;
  std::vector<std::string> cells;
  /// Those of the four that must be there.
  std::vector<std::string_view> missing{kManifestColumns.begin(), kManifestColumns.begin() + kPatientColumn};
};

/// The first row that names the most columns, under any separator. Titles may lie above it.
ManifestHeader find_manifest_header(std::string_view text) {
  ManifestHeader best;
  for (const char separator : {',', ';', '\t', '|'}) {
    for (SheetRecords records(text.substr(0, kManifestHeadBytes), separator); records.next();) {
      ManifestHeader header{separator, records.line(), column_places(records.cells()), records.cells(), {}};
      for (std::size_t column = 0; column < kPatientColumn; ++column) {
        if (header.places[column].empty()) header.missing.push_back(kManifestColumns[column]);
      }
      if (header.missing.size() < best.missing.size()) best = header;
      if (best.missing.empty()) return best;
    }
  }
  return best;
}

class ManifestRows {
 public:
  ManifestRows(const Path& path, ManifestHeader header) : path_(path), header_(std::move(header)) {}

  Error error(std::size_t line, std::string_view cause, std::string_view cure) const {
    return file_error(path_, fmt::format("line {}: {}", line, cause), cure);
  }

  /// Give it every record first. A frame such as 1,199 shows what the comma in 20,000 means.
  void learn_marks(const SheetRecords& record) {
    has_plain_row_ |=
        record.line() > header_.line && has_zone(record.cells()) && !record.cells()[0].starts_with('#');
    for (const ManifestColumn column : {kFirstColumn, kLastColumn}) {
      const std::size_t place = header_.places[column][0];
      if (record.line() <= header_.line || place >= record.cells().size()) continue;
      const bool by_point = sheet_integer(record.cells()[place], '.').has_value();
      if (by_point != sheet_integer(record.cells()[place], ',').has_value())
        (by_point ? points_are_decimal_ : commas_are_decimal_) = true;
    }
  }

  void add(const SheetRecords& record) {
    const std::vector<std::string>& cells = record.cells();
    const std::size_t line = record.line();
    if (record.has_open_quote()) throw error(line, "a quote is never closed", "Close it, or remove it");
    if (line <= header_.line || cells.empty() || cells == header_.cells) return;
    const auto cell = [&](ManifestColumn column) {
      const std::vector<std::size_t>& place = header_.places[column];
      return place.empty() || place[0] >= cells.size() ? std::string() : cells[place[0]];
    };
    if (is_comment(record)) return;
    if (cell(kVideoColumn).empty() && cell(kFirstColumn).empty() && cell(kLastColumn).empty() &&
        cell(kZoneColumn).empty()) {
      return;
    }
    if (cells.size() > header_.cells.size()) {
      throw error(line,
                  fmt::format("it has {} cells under a header of {}", cells.size(), header_.cells.size()),
                  "Name every column, and put quotes around a cell that holds the separator");
    }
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
    std::string zone_text = cell(kZoneColumn);
    std::ranges::replace(zone_text, ',', '.');
    const std::optional<Zone> zone = parse_zone(zone_text);
    if (!zone)
      throw error(line, excerpt(cell(kZoneColumn)) + " is no zone", fmt::format("Use {}", kZoneChoices));

    LabelledVideo& video = video_named(line, cell(kVideoColumn));
    set_patient(line, video, cell(kPatientColumn));
    video.ranges.push_back({{first, last + 1}, *zone, line});
  }

  Manifest finish(const Execution& execution) {
    if (videos_.empty()) throw error(header_.line, "no row follows the header", "Give a row for each range");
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

 private:
  bool has_zone(const std::vector<std::string>& cells) const {
    const std::size_t place = header_.places[kZoneColumn][0];
    return place < cells.size() && parse_zone(cells[place]);
  }

  /// A row may be commented out, but the name of a video or of a patient may begin with # too.
  bool is_comment(const SheetRecords& record) const {
    const std::string& first = record.cells()[0];
    if (!first.starts_with('#') && !first.starts_with("```")) return false;
    if (!has_zone(record.cells())) return true;
    const auto is_first = [&](ManifestColumn column) { return header_.places[column][0] == 0; };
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
        record.line(), fmt::format("the # of {} may start a comment, or be part of a name", excerpt(first)),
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
  ManifestHeader header_;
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
  return is_regular_file(path, ignored) &&
         find_manifest_header(open_file(path)->read_text(kManifestHeadBytes)).missing.empty();
}

Manifest read_manifest(const Path& path, const Execution& execution) {
  const auto source = open_file(path);
  std::string text = source->read_text(kManifestHeadBytes);
  if (text.find('\0') != std::string::npos)
    throw file_error(path, "it is not plain UTF-8 text", "Save it as UTF-8 CSV, not as UTF-16 or a workbook");
  const ManifestHeader header = find_manifest_header(text);
  ManifestRows rows(path, header);
  if (!header.missing.empty()) {
    throw rows.error(std::max<std::size_t>(header.line, 1),
                     fmt::format("its header has no column {}", fmt::join(header.missing, " and no column ")),
                     "Begin the table with video,first_frame,last_frame,zone and, if you have it, patient");
  }
  for (std::size_t column = 0; column < header.places.size(); ++column) {
    if (header.places[column].size() > 1)
      throw rows.error(header.line, fmt::format("two columns are named {}", kManifestColumns[column]),
                       "Keep one");
  }
  text += source->read_text(kMaxManifestBytes);
  if (text.size() > kMaxManifestBytes) {
    throw file_error(path, fmt::format("it is over the limit of {} MiB", kMaxManifestBytes >> 20),
                     "Join neighbouring frames into ranges");
  }
  for (const auto pass : {&ManifestRows::learn_marks, &ManifestRows::add}) {
    for (SheetRecords records(text, header.separator); records.next();) {
      throw_if_cancelled(execution);
      (rows.*pass)(records);
    }
  }
  return rows.finish(execution);
}

}  // namespace tracta::capsule
