// Reads a file of zones or scores. A row that is misread or passed over would shift every later frame, so
// whatever could be taken two ways is refused.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/text_table.hpp"
#include "capsule/io/frame_table.hpp"
#include "capsule/io/zone_list.hpp"
#include "capsule/model/zones.hpp"
#include "picture/video/video.hpp"

namespace tracta::capsule {
namespace {

/// As `column_key` gives them. Where a header has several, the first here counts.
constexpr std::array<std::string_view, 8> kFrameKeys{"frame",    "framenumber", "frameno",  "framenr",
                                                     "framenum", "frameindex",  "frameidx", "frameid"};
constexpr std::array<std::string_view, 6> kTimeKeys{"times",       "timesec", "timesecs",
                                                    "timeseconds", "seconds", "time"};

/// Floats, with the highest still ahead where rounding would bring another level with it.
ZoneScores narrowed(const std::array<double, 4>& exact) {
  ZoneScores scores;
  std::ranges::transform(exact, scores.begin(),
                         [](double score) { return static_cast<float>(std::clamp(score, -1e38, 1e38)); });
  float& highest = scores[zone_index(best_zone(exact))];
  if (best_zone(scores) != best_zone(exact)) highest = std::nextafter(highest, INFINITY);
  return scores;
}

constexpr std::array<std::string_view, 4> kScoreKeys{"d1", "d2", "d3", "d4"};

bool is_frame_header(const TableRow& row) {
  const auto has = [&](std::string_view key) { return std::ranges::count(row.cells, key, column_key) > 0; };
  if (std::ranges::all_of(kScoreKeys, has)) return true;
  // A title or a comment may well hold some of these words.
  if (row.is_spaced || row.kind == RowKind::comment)
    return has("zone") && (std::ranges::any_of(kFrameKeys, has) || std::ranges::any_of(kTimeKeys, has));
  return row.cells.size() > 1 && (has("zone") || std::ranges::any_of(kScoreKeys, has));
}

struct FrameColumns {
  std::optional<std::size_t> frame, time, zone, section;
  std::array<std::optional<std::size_t>, 4> scores;
};

class FrameFileParser {
 public:
  FrameFileParser(const Path& path, const Execution& execution)
      : table_(path, {.is_header = is_frame_header, .holds_names = true}),
        file_{path},
        execution_(execution) {}

  FrameFile read() {
    if (!table_.header().empty()) find_columns();
    while (table_.next()) {
      const TableRow& row = table_.row();
      if (row.line % 65536 == 0) throw_if_cancelled(execution_);
      if (row.kind == RowKind::values) {
        columns_ ? parse_row() : parse_label();
      } else if (row.kind == RowKind::empty) {
        take_empty_row();
      } else if (row.kind == RowKind::title && parse_zone(row.uncommented)) {
        throw table_.error("a zone stands above the header", "Remove it, or start the line with #");
      }
      // Shards may have been joined by cat.
      file_.is_joined |= row.kind == RowKind::header && row.line > table_.header_line();
    }
    return finish();
  }

 private:
  FrameFile finish() {
    if (has_points_) table_.check_commas();
    file_.is_shard = columns_ && columns_->frame && columns_->section && !has_sections_;
    if (skipped_ > 0 && file_.is_shard) {
      throw file_error(file_.path, "there is a gap: it lacks " + first_gap_,
                       "Join every shard, or name them all");
    }
    if (skipped_ > 0) {
      warn_of_file(
          fmt::format("it skips {} of its frame numbers, starting with {}. Those frames have no say.",
                      skipped_, first_gap_));
    }
    if (!columns_) {
      for (const std::string& doubt : doubts_.warnings()) warn_of_file(doubt);
    }
    return std::move(file_);
  }

  void warn_of_file(std::string_view text) const {
    warn(execution_, fmt::format("{}: {}", file_.path.string(), text));
  }

  void find_columns() {
    FrameColumns& columns = columns_.emplace(FrameColumns{table_.column(kFrameKeys), table_.column(kTimeKeys),
                                                          table_.column("zone"), table_.column("section")});
    std::ranges::transform(kScoreKeys, columns.scores.begin(), [&](auto key) { return table_.column(key); });
    if (const auto missing = std::ranges::count(columns.scores, std::optional<std::size_t>());
        missing % 4 != 0) {
      throw table_.error("the header has only some of d1, d2, d3 and d4",
                         "Give each of the four zones a score", table_.header_line());
    }
    for (const std::string& name : table_.header()) {
      const bool may_be_frame = !columns.frame && column_key(name).starts_with("frame");
      if (!may_be_frame && (columns.time || !column_key(name).starts_with("time"))) continue;
      warn_of_file(fmt::format("its column {} is not used. If it holds {}.", excerpt(name),
                               may_be_frame ? "frame numbers, name it frame" : "seconds, name it time_s"));
    }
    file_.is_numbered = columns.frame.has_value();
  }

  void take_empty_row() {
    const TableRow& row = table_.row();
    // pandas writes a missing value in a single column as "", and some programs an empty row.
    const bool has_cells = columns_ ? row.line > table_.header_line() && !trimmed(row.text).empty()
                                    : row.uncommented.find('"') != std::string_view::npos;
    if (!has_cells) doubts_.take_empty_line();
    if (has_cells && !file_.is_numbered && empty_row_ == 0) empty_row_ = row.line;
  }

  /// A line of a file without a header.
  void parse_label() {
    const TableRow& row = table_.row();
    const std::string_view cell =
        trimmed(row.cells.size() == 1 ? row.cells[0] : row.uncommented, " \t\v\f,;|\"'");
    if (const auto zone = zone_in_cell(cell); zone || is_missing_value(cell)) {
      doubts_.take_zone(row.line);
      return add_listed(zone.value_or(Zone::none));
    }
    const std::vector<std::string_view> pieces = words(cell, " \t,;|\"'[]");
    const auto is_zone = [](std::string_view piece) { return parse_zone(piece).has_value(); };
    if (file_.table.size() == 0 && pieces.size() > 4 && std::ranges::all_of(pieces, is_zone)) {
      for (const std::string_view piece : pieces) add_listed(*parse_zone(piece));
      is_one_row_ = true;
      return;
    }
    const auto numbers =
        std::ranges::count_if(pieces, [](std::string_view piece) { return parse_number(piece).has_value(); });
    if (pieces.size() > 1 && (2 * numbers > std::ssize(pieces) ||
                              (numbers > 0 && is_zone(pieces.back()) && !parse_number(pieces.back())))) {
      throw table_.error("it holds several values, and no header names them",
                         "Give one zone a line, or a header with the columns d1,d2,d3,d4 or frame,zone");
    }
    const bool starts_as_number =
        !pieces.empty() && parse_number(pieces[0].substr(0, 1)) && pieces.size() == 1;
    if (file_.table.size() > 0 || numbers == std::ssize(pieces) || starts_as_number || !is_title(pieces) ||
        !doubts_.take_title(cell, row.line))
      throw no_zone_error(cell);
  }

  void add_listed(Zone zone) {
    if (is_one_row_) throw table_.error("zones follow a line that holds several", "Give one zone a line");
    add_frame(zone, kUnscored, NAN);
  }

  Error no_zone_error(std::string_view cell) const {
    return table_.error(fmt::format("{} is not a zone", excerpt(cell)),
                        fmt::format("Use {}, or NA for a frame without one", kZoneChoices));
  }

  void parse_row() {
    const FrameColumns& columns = *columns_;
    const auto cell = [&](std::optional<std::size_t> column) { return table_.cell(column); };
    const std::size_t cells = table_.row().cells.size();
    if (cells <= std::ranges::max(columns.scores).value_or(columns.zone.value_or(0)))
      throw table_.width_error(cells);
    if (columns.frame) go_to_frame(cell(columns.frame));
    has_sections_ |= !cell(columns.section).empty();
    const double time = number_in(cell(columns.time));
    if (std::abs(time) > 1e12)
      throw table_.error(excerpt(cell(columns.time)) + " is not a time", "Give it in seconds");

    std::array<double, 4> scores{};
    std::ranges::transform(columns.scores, scores.begin(),
                           [&](auto column) { return number_in(cell(column)); });
    const auto missing = std::ranges::count_if(scores, [](double score) { return std::isnan(score); });
    const std::optional<Zone> zone = zone_in_cell(cell(columns.zone));
    if (missing == 0) {
      const bool is_outscored = zone && scores[zone_index(*zone)] < std::ranges::max(scores);
      if (is_outscored && !std::exchange(has_outscored_zone_, true)) {
        warn_of_file(
            fmt::format("line {}: its zone is not that of its highest score. The scores are used; to correct "
                        "a barrier, use --set or the viewer.",
                        table_.row().line));
      }
      return add_frame(best_zone(scores), narrowed(scores), time);
    }
    if (missing < 4)
      throw table_.error("only some of its four scores are there", "Give all of d1 to d4, or none");
    if (!zone && !is_missing_value(cell(columns.zone))) throw no_zone_error(cell(columns.zone));
    add_frame(zone.value_or(Zone::none), kUnscored, time);
  }

  /// NaN for a missing value.
  double number_in(std::string_view cell) {
    const std::optional<double> number = table_.number(cell);
    if (!number && !is_missing_value(cell))
      throw table_.error(excerpt(cell) + " is not a number", "Correct it, or leave the cell empty");
    has_points_ = has_points_ || cell.find('.') != std::string_view::npos;
    return number.value_or(NAN);
  }

  void go_to_frame(std::string_view cell) {
    const auto frame = static_cast<std::uint64_t>(whole_number(cell).value_or(-1));
    if (frame >= picture::kMaxVideoFrames) {
      throw table_.error(
          excerpt(cell) + " is not a frame number",
          fmt::format("Give a whole number from 0 to {}, without grouping", picture::kMaxVideoFrames - 1));
    }
    FrameTable& table = file_.table;
    if (table.size() == 0) table.first_frame = frame;
    if (frame < table.end_frame()) {
      throw table_.error(fmt::format("frame {} follows frame {}, so rows overlap or are out of order", frame,
                                     table.end_frame() - 1),
                         "List each frame once, in rising order");
    }
    if (frame == table.end_frame()) return;
    if (skipped_ == 0) first_gap_ = frames_text(table.end_frame(), frame);
    skipped_ += frame - table.end_frame();
    file_.longest_skip = std::max(file_.longest_skip, frame - table.end_frame());
    if (skipped_ > kMaxSkippedFrames) {
      throw table_.error(fmt::format("the frame numbers skip over {} frames", kMaxSkippedFrames),
                         "Check the column named frame");
    }
    while (table.end_frame() < frame) table.add(Zone::none, kUnscored, NAN);
  }

  void add_frame(Zone zone, const ZoneScores& scores, double time) {
    if (empty_row_ > 0) {
      throw table_.error("this row of empty cells may be a frame without scores, or no frame",
                         "Remove it, write NA in it, or add a column named frame", empty_row_);
    }
    if (file_.table.size() >= picture::kMaxVideoFrames) {
      throw table_.error(fmt::format("the limit is {} frames", picture::kMaxVideoFrames), "Split the exam");
    }
    file_.table.add(zone, scores, time);
  }

  TextTable table_;
  FrameFile file_;
  const Execution& execution_;
  std::optional<FrameColumns> columns_;
  ZoneListDoubts doubts_;
  bool has_outscored_zone_ = false;
  bool is_one_row_ = false;
  bool has_sections_ = false;
  /// Scores such as -1,000 are no thousands, unless other numbers have decimal points.
  bool has_points_ = false;
  /// The line of the first row of empty cells, in a table without frame numbers. Harmless after the last
  /// frame.
  std::size_t empty_row_ = 0;
  std::uint64_t skipped_ = 0;
  std::string first_gap_;
};

}  // namespace

FrameFile read_frame_file(const Path& path, const Execution& execution) {
  return FrameFileParser(path, execution).read();
}

}  // namespace tracta::capsule
