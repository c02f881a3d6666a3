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

/// As R, pandas, spreadsheets and people write that there is no value.
bool is_missing_value(std::string_view cell) {
  constexpr std::array<std::string_view, 8> kWords{"", "na", "nan", "-nan", "n/a", "null", "none", "-"};
  return cell.size() <= 4 && std::ranges::count(kWords, lower_case(cell)) > 0;
}

/// As `column_key` gives them. Where a header has several, the first here counts.
constexpr std::array<std::string_view, 9> kFrameKeys{
    "frame", "framenumber", "frameno", "framenr", "framenum", "frame#", "frameindex", "frameidx", "frameid"};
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

struct FrameColumns {
  char separator = ',';
  std::size_t count = 0;
  std::optional<std::size_t> frame, time, zone, section;
  std::array<std::optional<std::size_t>, 4> scores;
};

class FrameFileParser {
 public:
  FrameFileParser(const Path& path, const Execution& execution) : file_{path}, execution_(execution) {}

  void parse(const std::string& line, std::size_t line_number) {
    line_number_ = line_number;
    if (line_number % 65536 == 0) throw_if_cancelled(execution_);
    // Shards may have been joined by cat.
    if (columns_ && line == header_) {
      file_.is_joined = true;
      return;
    }
    if (file_.table.size() == 0 && take_as_header(line)) return;
    if (trimmed(line, " \t\v\f,;").empty()) doubts_.take_empty_line();
    if (trimmed(without_comment(line)).empty()) return;
    columns_ ? parse_row(line) : parse_label(without_comment(line));
  }

  FrameFile finish() {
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

 private:
  Error line_error(std::string_view cause, std::string_view cure) const {
    return file_error(file_.path, fmt::format("line {}: {}", line_number_, cause), cure);
  }

  void warn_of_file(std::string_view text) const {
    warn(execution_, fmt::format("{}: {}", file_.path.string(), text));
  }

  bool take_as_header(const std::string& line) {
    // NumPy writes a header as a comment.
    const std::string_view text = line.starts_with('#') ? trimmed(line, "# ") : line;
    for (const char separator : {';', '\t', ',', '|', ' '}) {
      const std::vector<std::string_view> cells = separated_cells(text, separator);
      std::vector<std::string> keys(cells.size());
      std::ranges::transform(cells, keys.begin(), column_key);
      const auto column = [&](std::string_view key) -> std::optional<std::size_t> {
        const auto found = std::ranges::find(keys, key);
        if (found == keys.end()) return std::nullopt;
        if (std::ranges::count(keys, key) > 1)
          throw line_error(fmt::format("two columns are named {}", excerpt(cells[found - keys.begin()])),
                           "Rename one");
        return found - keys.begin();
      };
      const auto has = [&](std::string_view key) { return std::ranges::count(keys, key) > 0; };
      const auto first_key = [&](std::span<const std::string_view> synonyms) {
        const auto found = std::ranges::find_if(synonyms, has);
        return found == synonyms.end() ? synonyms.front() : *found;
      };
      const int score_columns = has("d1") + has("d2") + has("d3") + has("d4");
      // A title or a comment may well hold some of these words.
      const bool may_be_prose = separator == ' ' || line.starts_with('#');
      const bool is_zone_table =
          has("zone") && (may_be_prose ? keys.size() == 2 && has(first_key(kFrameKeys)) : keys.size() > 1);
      if (score_columns > 0 && score_columns < 4 && !may_be_prose && keys.size() > 1) {
        throw line_error("the header has only some of d1, d2, d3 and d4",
                         "Give each of the four zones a score");
      }
      if (score_columns < 4 && !is_zone_table) continue;
      columns_ = {separator,
                  cells.size(),
                  column(first_key(kFrameKeys)),
                  column(first_key(kTimeKeys)),
                  column("zone"),
                  column("section"),
                  {column("d1"), column("d2"), column("d3"), column("d4")}};
      for (std::size_t index = 0; index < keys.size(); ++index) {
        const bool may_be_frame = !columns_->frame && keys[index].starts_with("frame");
        if (!may_be_frame && (columns_->time || !keys[index].starts_with("time"))) continue;
        warn_of_file(fmt::format("its column {} is not used. If it holds {}.", excerpt(cells[index]),
                                 may_be_frame ? "frame numbers, name it frame" : "seconds, name it time_s"));
      }
      header_ = line;
      empty_row_ = 0;
      file_.is_numbered = columns_->frame.has_value();
      return true;
    }
    return false;
  }

  /// A line of a file without a header.
  void parse_label(std::string_view line) {
    const std::string_view cell = trimmed(line, " \t\v\f,;\"'");
    if (cell.empty()) {
      // pandas writes a missing value so, and some programs an empty row.
      if (line.find('"') != std::string_view::npos) note_empty_row();
      return;
    }
    std::string pointed(cell);
    if (cell.ends_with(",0") || cell.ends_with(",00")) std::ranges::replace(pointed, ',', '.');
    if (const auto zone = parse_zone(pointed); zone || is_missing_value(cell)) {
      doubts_.take_zone(line_number_);
      return add_listed(zone.value_or(Zone::none));
    }
    const std::vector<std::string_view> pieces = words(cell, " \t,;\"'[]");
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
      throw line_error("it holds several values, and no header names them",
                       "Give one zone a line, or a header with the columns d1,d2,d3,d4 or frame,zone");
    }
    const bool starts_as_number =
        !pieces.empty() && parse_number(pieces[0].substr(0, 1)) && pieces.size() == 1;
    if (file_.table.size() > 0 || numbers == std::ssize(pieces) || starts_as_number ||
        !doubts_.take_title(cell, line_number_))
      throw no_zone_error(cell);
  }

  void add_listed(Zone zone) {
    if (is_one_row_) throw line_error("zones follow a line that holds several", "Give one zone a line");
    add_frame(zone, kUnscored, NAN);
  }

  Error no_zone_error(std::string_view cell) const {
    return line_error(fmt::format("{} is not a zone", excerpt(cell)),
                      fmt::format("Use {}, or NA for a frame without one", kZoneChoices));
  }

  void parse_row(std::string_view line) {
    const FrameColumns& columns = *columns_;
    std::vector<std::string_view> cells = separated_cells(line, columns.separator);
    if (std::ranges::all_of(cells, &std::string_view::empty)) return note_empty_row();
    while (cells.size() > columns.count && cells.back().empty()) cells.pop_back();
    // A spreadsheet may leave out the empty cells at a row's end, but between blanks they could be anywhere.
    const std::size_t last_needed = std::ranges::max(columns.scores).value_or(columns.zone.value_or(0));
    if (cells.size() > columns.count ||
        cells.size() <= (columns.separator == ' ' ? columns.count - 1 : last_needed)) {
      throw line_error(fmt::format("it has {} cells under a header of {}", cells.size(), columns.count),
                       "Give every column a name, and part all cells as the header's are");
    }
    const auto cell = [&](std::optional<std::size_t> column) {
      return column && *column < cells.size() ? cells[*column] : std::string_view();
    };
    if (columns.frame) go_to_frame(cell(columns.frame));
    has_sections_ |= !cell(columns.section).empty();
    const double time = number_in(cell(columns.time));
    if (std::abs(time) > 1e12)
      throw line_error(excerpt(cell(columns.time)) + " is not a time", "Give it in seconds");

    std::array<double, 4> scores{};
    std::ranges::transform(columns.scores, scores.begin(),
                           [&](auto column) { return number_in(cell(column)); });
    const auto missing = std::ranges::count_if(scores, [](double score) { return std::isnan(score); });
    const std::optional<Zone> zone = parse_zone(cell(columns.zone));
    if (missing == 0) {
      const bool is_outscored = zone && scores[zone_index(*zone)] < std::ranges::max(scores);
      if (is_outscored && !std::exchange(has_outscored_zone_, true)) {
        warn_of_file(
            fmt::format("line {}: its zone is not that of its highest score. The scores are used; to correct "
                        "a barrier, use --set or the viewer.",
                        line_number_));
      }
      return add_frame(best_zone(scores), narrowed(scores), time);
    }
    if (missing < 4)
      throw line_error("only some of its four scores are there", "Give all of d1 to d4, or none");
    if (!zone && !is_missing_value(cell(columns.zone))) throw no_zone_error(cell(columns.zone));
    add_frame(zone.value_or(Zone::none), kUnscored, time);
  }

  /// NaN for a missing value.
  double number_in(std::string_view cell) {
    if (is_missing_value(cell)) return NAN;
    std::string pointed(cell);
    std::ranges::replace(pointed, ',', '.');
    const std::optional<double> number = parse_number(pointed);
    if (!number) throw line_error(excerpt(cell) + " is not a number", "Correct it, or leave the cell empty");
    has_commas_ |= pointed != cell;
    has_points_ |= cell.find('.') != std::string_view::npos;
    if (has_commas_ && has_points_) {
      throw line_error(fmt::format("with {} the numbers hold both commas and points", excerpt(cell)),
                       "Write them with a decimal point and no grouping");
    }
    return *number;
  }

  void go_to_frame(std::string_view cell) {
    const double number = parse_number(cell).value_or(-1);
    if (!(number >= 0 && number < picture::kMaxVideoFrames) || number != std::floor(number)) {
      throw line_error(
          excerpt(cell) + " is not a frame number",
          fmt::format("Give a whole number from 0 to {}, without grouping", picture::kMaxVideoFrames - 1));
    }
    const auto frame = static_cast<std::uint64_t>(number);
    FrameTable& table = file_.table;
    if (table.size() == 0) table.first_frame = frame;
    if (frame < table.end_frame()) {
      throw line_error(fmt::format("frame {} follows frame {}, so rows overlap or are out of order", frame,
                                   table.end_frame() - 1),
                       "List each frame once, in rising order");
    }
    if (frame == table.end_frame()) return;
    if (skipped_ == 0) first_gap_ = frames_text(table.end_frame(), frame);
    skipped_ += frame - table.end_frame();
    file_.longest_skip = std::max(file_.longest_skip, frame - table.end_frame());
    if (skipped_ > kMaxSkippedFrames) {
      throw line_error(fmt::format("the frame numbers skip over {} frames", kMaxSkippedFrames),
                       "Check the column named frame");
    }
    while (table.end_frame() < frame) table.add(Zone::none, kUnscored, NAN);
  }

  void note_empty_row() {
    if (!file_.is_numbered && empty_row_ == 0) empty_row_ = line_number_;
  }

  void add_frame(Zone zone, const ZoneScores& scores, double time) {
    if (empty_row_ > 0) {
      line_number_ = empty_row_;
      throw line_error("this row of empty cells may be a frame without scores, or no frame",
                       "Remove it, write NA in it, or add a column named frame");
    }
    if (file_.table.size() >= picture::kMaxVideoFrames) {
      throw line_error(fmt::format("the limit is {} frames", picture::kMaxVideoFrames), "Split the exam");
    }
    file_.table.add(zone, scores, time);
  }

  FrameFile file_;
  const Execution& execution_;
  std::size_t line_number_ = 0;
  std::optional<FrameColumns> columns_;
  std::string header_;
  ZoneListDoubts doubts_;
  bool has_outscored_zone_ = false;
  bool is_one_row_ = false;
  bool has_sections_ = false;
  bool has_commas_ = false;
  bool has_points_ = false;
  /// The line of the first row of empty cells, in a table without frame numbers. Harmless after the last
  /// frame.
  std::size_t empty_row_ = 0;
  std::uint64_t skipped_ = 0;
  std::string first_gap_;
};

}  // namespace

FrameFile read_frame_file(const Path& path, const Execution& execution) {
  FrameFileParser parser(path, execution);
  read_table_lines(path, [&](const std::string& line, std::size_t number) { parser.parse(line, number); });
  return parser.finish();
}

}  // namespace tracta::capsule
