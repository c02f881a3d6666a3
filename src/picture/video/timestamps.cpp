#include "picture/video/timestamps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/io/text_table.hpp"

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

/// What the lines above the first time say of the table.
class TimeHeadings {
 public:
  explicit TimeHeadings(const Path& path) : path_(path) {}

  void take(const ColumnLine& line) {
    const std::string text = lower_case(line.text);
    if (text.starts_with("# timestamp format") || text.starts_with("# timecode format"))
      throw other_unit_error(line.line, "mkvextract writes milliseconds");
    std::string_view heading = line.text;
    for (const char separator : {';', '\t', ',', ' '}) {
      const std::vector<std::string_view> cells = separated_cells(without_comment(text), separator);
      const auto name_of = [](std::string_view cell) {
        return trimmed(cell.substr(0, cell.find_first_of("([")));
      };
      const auto time = std::ranges::find(cells, "time_s", name_of);
      if (time == cells.end()) continue;
      heading = *time;
      is_named_ = true;
      other_unit_.reset();
      separator_ = separator;
      if (const auto frame = std::ranges::find(cells, "frame"); frame != cells.end())
        frame_column_ = frame - cells.begin();
      break;
    }
    // A title with figures, such as "Exam 7, 480 minutes", heads no column.
    const bool is_heading = heading.find_first_of("0123456789") == std::string_view::npos &&
                            !(is_named_ && heading.starts_with('#'));
    if (is_heading && names_other_unit(heading))
      other_unit_ = other_unit_error(line.line, excerpt(heading) + " does not name seconds");
  }

  void check(const ColumnLine& row) {
    if (other_unit_) throw Error(*other_unit_);
    if (!frame_column_) return;
    const std::vector<std::string_view> cells = separated_cells(without_comment(row.text), separator_);
    const auto frame = *frame_column_ < cells.size() ? parse_number(cells[*frame_column_]) : std::nullopt;
    if (frame && last_frame_ && *frame != *last_frame_ + 1) {
      throw file_error(
          path_, fmt::format("line {}: frame {} follows frame {}", row.line, *frame, *last_frame_),
          "Give a row to each frame, dropped ones too, or remove the column frame if the rows are right");
    }
    last_frame_ = frame;
  }

 private:
  Error other_unit_error(std::size_t line, std::string_view cause) const {
    return file_error(path_, fmt::format("line {}: {}", line, cause),
                      "Turn the times into seconds, and put time_s alone above them");
  }

  const Path& path_;
  bool is_named_ = false;
  std::optional<Error> other_unit_;
  char separator_ = ',';
  std::optional<std::size_t> frame_column_;
  std::optional<double> last_frame_;
};

}  // namespace

std::vector<double> read_timestamps(const Path& path) {
  std::vector<double> times;
  TimeHeadings headings(path);
  bool may_be_two_columns = true;
  read_number_column(path, "time_s", [&](const ColumnLine& row) {
    if (!row.number && times.empty()) headings.take(row);
    if (!row.number) return;
    headings.check(row);
    const double time = *row.number;
    if (!std::isfinite(time))
      throw file_error(path, fmt::format("line {}: the time is not finite", row.line),
                       "Give every frame a time in seconds");
    if (!times.empty() && time < times.back()) {
      throw file_error(path,
                       fmt::format("line {}: the time falls from {} to {}", row.line, times.back(), time),
                       "List the times in the frames' order, in seconds");
    }
    may_be_two_columns &= row.has_comma && (times.empty() || std::floor(time) > std::floor(times.back()));
    times.push_back(time);
  });
  if (may_be_two_columns && times.size() > 1) {
    throw file_error(path, "each line may be a time with a decimal comma, or a frame's number and its time",
                     "Write times with a decimal point, or put time_s above their column");
  }
  return times;
}

}  // namespace tracta::picture
