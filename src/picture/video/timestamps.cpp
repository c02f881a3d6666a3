#include "picture/video/timestamps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/io/number_table.hpp"

namespace tracta::picture {
namespace {

/// In lower case, with a blank for all but letters, and before the capital in such as timeMs.
std::string heading_letters(std::string_view heading) {
  const auto is_small = [](char letter) { return (letter >= 'a' && letter <= 'z') || (letter & 0x80) != 0; };
  std::string letters;
  for (const char letter : heading) {
    const bool is_capital = letter >= 'A' && letter <= 'Z';
    if (is_capital && !letters.empty() && is_small(letters.back())) letters += ' ';
    letters += is_capital || is_small(letter) ? letter : ' ';
  }
  return lower_case(letters);
}

bool names_other_unit(std::string_view heading) {
  const std::string letters = heading_letters(heading);
  const std::vector<std::string_view> found = words(letters);
  const auto count_among = [&](std::string_view list) {
    return std::ranges::count_if(
        found, [known = words(list)](std::string_view word) { return std::ranges::count(known, word) > 0; });
  };
  if (count_among(
          "ms msec msecs millis millisec millisecond milliseconds us usec \u00B5s \u03BCs micros "
          "microseconds ns nsec nanos nanoseconds min mins minute minutes h hr hrs hour hours ticks") > 0)
    return true;
  return count_among("frame frames index") > 0 &&
         count_among("frame frames index idx id number num no nr") == std::ssize(found);
}

/// Such as 0:00:01 or 250 ms, which is no title.
bool is_time_with_unit(std::string_view line) {
  constexpr std::size_t kLongestUnit = 3;
  line = trimmed(line, " \t\",;|");
  return line.find_first_of("0123456789") == 0 && trimmed(line, "0123456789:., ").size() <= kLongestUnit;
}

/// For a line above the first time.
void check_heading(const NumberTable& table) {
  constexpr const char* kCure = "Turn the times into seconds, and put time_s alone above them";
  const TextTable& text = table.text();
  const TableRow& row = text.row();
  const std::string lower = lower_case(row.text);
  if (lower.starts_with("# timestamp format") || lower.starts_with("# timecode format"))
    throw text.error("mkvextract writes milliseconds", kCure);
  if (row.kind == RowKind::values && is_time_with_unit(row.uncommented))
    throw text.error(excerpt(row.uncommented) + " is not a number",
                     "Give seconds, with no unit and no h:mm:ss");
  std::string_view heading = row.text;
  if (!table.columns().empty()) {
    const std::size_t column = table.columns()[0];
    heading = row.kind == RowKind::values ? text.cell(column) : std::string_view();
    if (row.kind == RowKind::header) heading = text.header()[column];
  }
  // A title with figures, such as "Exam 7, 480 minutes", heads no column.
  if (heading.find_first_of("0123456789") == std::string_view::npos && names_other_unit(heading))
    throw text.error(excerpt(heading) + " does not name seconds", kCure);
}

}  // namespace

std::vector<double> read_timestamps(const Path& path) {
  NumberTable table(ByteReader(open_file(path)), {.headers = {"time_s"}, .has_one_column = true});
  const TextTable& text = table.text();
  const std::optional<std::size_t> frame_column = text.column("frame");
  std::optional<double> last_frame;
  std::vector<double> times;
  bool may_be_two_columns = true;
  while (table.next()) {
    if (!table.has_numbers()) check_heading(table);
    if (table.numbers().empty()) continue;
    if (table.numbers().size() > 1) {
      throw file_error(path, fmt::format("line {} holds {} numbers", text.row().line, table.numbers().size()),
                       "Give one a line, or put time_s above the right column");
    }
    const std::optional<double> frame = parse_number(text.cell(frame_column));
    if (frame && last_frame && *frame != *last_frame + 1) {
      throw text.error(
          fmt::format("frame {} follows frame {}", *frame, *last_frame),
          "Give a row to each frame, dropped ones too, or remove the column frame if the rows are right");
    }
    last_frame = frame;
    const double time = table.numbers()[0];
    if (!std::isfinite(time))
      throw text.error("the time is not finite", "Give every frame a time in seconds");
    if (!times.empty() && time < times.back()) {
      throw text.error(fmt::format("the time falls from {} to {}", times.back(), time),
                       "List the times in the frames' order, in seconds");
    }
    may_be_two_columns &=
        table.has_lone_comma() && (times.empty() || std::floor(time) > std::floor(times.back()));
    times.push_back(time);
  }
  table.require_numbers();
  if (may_be_two_columns && times.size() > 1) {
    throw file_error(path, "each line may be a time with a decimal comma, or a frame's number and its time",
                     "Write times with a decimal point, or put time_s above their column");
  }
  return times;
}

}  // namespace tracta::picture
