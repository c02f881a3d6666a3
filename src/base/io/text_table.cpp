#include "base/io/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_source.hpp"

namespace tracta {
namespace {

constexpr std::string_view kCellGaps = " \t\v\f;";
constexpr const char* kPlainNumberCure = "Give a plain number, with no unit, and not a date or h:mm:ss";

/// With what word processors make of blanks and minus signs turned back.
std::string plain_line(std::string_view raw) {
  std::string line(raw);
  replace_all(line, kByteOrderMark, "");
  replace_all(line, "\u00A0", " ");
  replace_all(line, "\u2212", "-");
  replace_all(line, "\u2013", "-");
  return line;
}

/// Rewrites a line so that only blanks part its cells. A comma that is left lies inside a cell.
std::string with_plain_gaps(std::string line) {
  const std::vector<std::string_view> pieces = words(line, kCellGaps);
  const bool commas_part_cells =
      pieces.size() == 1 || std::ranges::any_of(pieces, [](std::string_view piece) {
        return piece.starts_with(',') || piece.ends_with(',') || std::ranges::count(piece, ',') > 1;
      });
  bool quoted = false;
  for (char& letter : line) {
    quoted ^= letter == '"';
    if (letter == '"' || (letter == ',' && commas_part_cells && !quoted)) letter = ' ';
  }
  return line;
}

std::optional<double> cell_value(std::string_view cell) {
  if (const auto value = parse_number(cell)) return value;
  // Accountants write a negative number so.
  if (cell.starts_with('(') && cell.ends_with(')')) return std::nullopt;
  std::string plain(trimmed(cell, "[](){}'"));
  std::ranges::replace(plain, ',', '.');
  return parse_number(plain);
}

/// Such as 1,250, which is a thousand times more in England than in France.
bool could_group_thousands(std::string_view cell) {
  cell = trimmed(cell, "+-[](){}'");
  const std::size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell.size() == comma + 4 && cell.front() != '0';
}

class NumberRows {
 public:
  NumberRows(const Path& path, std::span<const std::string_view> column_names, bool is_one_column = false)
      : path_(path), column_names_(column_names), is_one_column_(is_one_column) {}

  /// Whether a line of a single column that has no name is digits with a comma among them.
  bool has_lone_comma(std::string_view line) const {
    line = trimmed(line, " \t;");
    return is_one_column_ && named_columns_.empty() && std::ranges::count(line, ',') == 1 &&
           line.front() != ',' && line.back() != ',' &&
           line.find_first_not_of("0123456789,+-Ee") == std::string_view::npos;
  }

  /// The line's numbers, or none for a line that holds no row.
  std::span<const double> parse(const std::string& line, std::size_t line_number) {
    const std::string gapped = has_lone_comma(line) ? line : with_plain_gaps(line);
    std::vector<std::string_view> cells = words(gapped, kCellGaps);
    std::erase_if(cells, [](std::string_view cell) { return trimmed(cell, "[](){}").empty(); });
    row_.clear();
    if (cells.empty() || (!seen_row_ && take_as_header(line))) return row_;
    if (!named_columns_.empty()) cells = named_cells(line, line_number);
    if (!seen_row_ && is_title(cells) && !is_bad_value(line)) return row_;
    for (const std::string_view cell : cells) {
      const std::optional<double> value = cell_value(cell);
      if (!value) {
        throw file_error(
            path_, fmt::format("line {}: {} is not a number", line_number, excerpt(cell)),
            is_one_column_ ? kPlainNumberCure : "Correct it, or start the line with # if it is a comment");
      }
      note_comma(cell, line_number);
      row_.push_back(*value);
    }
    seen_row_ = true;
    return row_;
  }

  void finish() const {
    if (!seen_row_)
      throw file_error(path_, "it holds no rows of numbers",
                       is_one_column_ ? kPlainNumberCure : "Check that it is the right file");
    if (!doubtful_comma_.empty() && !commas_are_decimal_) {
      throw file_error(path_, doubtful_comma_ + " may hold a decimal comma or a thousands separator",
                       "Write numbers with a decimal point and no grouping");
    }
  }

 private:
  bool take_as_header(std::string_view line) {
    const auto without_unit = [](std::string_view cell) {
      return lower_case(trimmed(cell.substr(0, cell.find_first_of("(["))));
    };
    for (const char separator : {';', '\t', ',', ' '}) {
      std::vector<std::string_view> cells = separated_cells(line, separator);
      if (separator == ' ')
        std::erase_if(cells, [&](std::string_view cell) { return without_unit(cell).empty(); });
      std::vector<std::size_t> columns;
      for (const std::string_view name : column_names_) {
        const auto found = std::ranges::find(cells, name, without_unit);
        if (found != cells.end()) columns.push_back(static_cast<std::size_t>(found - cells.begin()));
      }
      if (columns.empty() || columns.size() != column_names_.size()) continue;
      named_columns_ = columns;
      header_width_ = cells.size();
      separator_ = separator;
      return true;
    }
    return false;
  }

  std::vector<std::string_view> named_cells(std::string_view line, std::size_t line_number) const {
    std::vector<std::string_view> cells = separated_cells(line, separator_);
    while (cells.size() > header_width_ && cells.back().empty()) cells.pop_back();
    if (cells.size() > header_width_ || cells.size() <= std::ranges::max(named_columns_) ||
        (separator_ == ' ' && cells.size() != header_width_)) {
      throw file_error(
          path_,
          fmt::format("line {} has {} cells under a header of {}", line_number, cells.size(), header_width_),
          "Give every column a name, and part all cells as the header's are");
    }
    std::vector<std::string_view> picked;
    picked.reserve(named_columns_.size());
    for (const std::size_t column : named_columns_) picked.push_back(cells[column]);
    return picked;
  }

  /// A row of numbers that are mistyped, or have words after them, is no title.
  static bool is_title(const std::vector<std::string_view>& cells) {
    const auto is_number = [](std::string_view cell) { return cell_value(cell).has_value(); };
    const auto has_digit = [](std::string_view cell) {
      return cell.find_first_of("0123456789") != std::string_view::npos;
    };
    const auto numbers = std::ranges::count_if(cells, is_number);
    if (2 * numbers > std::ssize(cells)) return false;
    return cells.size() == 1 ||
           !((is_number(cells[0]) && is_number(cells[1])) || std::ranges::all_of(cells, has_digit));
  }

  /// In a single column: a row of data under its header, or such as 0:00:01 or 250 ms.
  bool is_bad_value(std::string_view line) const {
    constexpr std::string_view kDigits = "0123456789";
    constexpr std::size_t kLongestUnit = 3;
    if (!is_one_column_) return false;
    if (!named_columns_.empty()) return line.find_first_of(kDigits) != std::string_view::npos;
    line = trimmed(line, " \t\",;");
    return line.find_first_of(kDigits) == 0 && trimmed(line, "0123456789:., ").size() <= kLongestUnit;
  }

  void note_comma(std::string_view cell, std::size_t line_number) {
    if (cell.find(',') == std::string_view::npos) return;
    if (!could_group_thousands(cell)) {
      commas_are_decimal_ = true;
    } else if (doubtful_comma_.empty()) {
      doubtful_comma_ = fmt::format("line {}: {}", line_number, excerpt(cell));
    }
  }

  const Path& path_;
  std::span<const std::string_view> column_names_;
  bool is_one_column_;
  std::vector<std::size_t> named_columns_;
  std::size_t header_width_ = 0;
  char separator_ = ' ';
  std::vector<double> row_;
  bool seen_row_ = false;
  bool commas_are_decimal_ = false;
  std::string doubtful_comma_;
};

/// Given the text from a # on. In every language a failed formula is a word in capitals that ends in ! or ?,
/// such as #DIV/0! or #WERT!, save for the words for "not available".
bool starts_as_failed_formula(std::string_view text) {
  constexpr std::array<std::string_view, 10> kUnmarked{"#N/A", "#NV",  "#N/D",      "#N/B", "#N/V",
                                                       "#I/T", "#YOK", "#HIÁNYZIK", "#Н/Д", "#GETTING_DATA"};
  const std::string_view word = text.substr(0, text.find_first_of(" \t,;|\"'"));
  const bool is_marked =
      word.size() > 3 && (word.ends_with('!') || word.ends_with('?')) && word[1] != '#' &&
      std::ranges::none_of(word, [](char letter) { return letter >= 'a' && letter <= 'z'; });
  return is_marked || std::ranges::count(kUnmarked, word) > 0;
}

std::string read_table_text(const Path& path) {
  const auto source = open_file(path);
  std::string text = source->read_text(4096);
  if (text.find('\0') != std::string::npos) {
    throw file_error(path, "it is not plain UTF-8 text", "Save it as UTF-8, not as UTF-16 or a workbook");
  }
  const bool too_large = is_regular_file(path) && file_bytes(path) > kMaxTextFileBytes;
  if (!too_large) text += source->read_text(kMaxTextFileBytes);
  if (too_large || text.size() > kMaxTextFileBytes) {
    throw file_error(path, fmt::format("it is over the limit of {} MiB for a table", kMaxTextFileBytes >> 20),
                     "Split it");
  }
  return text;
}

}  // namespace

std::string_view without_comment(std::string_view line) {
  const std::size_t mark = std::min(line.find('#'), line.size());
  const bool failure = starts_as_failed_formula(line.substr(mark));
  return line.starts_with("```") ? "" : failure ? line : line.substr(0, mark);
}

std::vector<std::string_view> separated_cells(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  bool quoted = false;
  for (std::size_t start = 0, at = 0; at <= line.size(); ++at) {
    quoted ^= at < line.size() && line[at] == '"';
    if (at < line.size() && (quoted || (line[at] != separator && (separator != ' ' || line[at] != '\t'))))
      continue;
    if (separator != ' ' || at > start) cells.push_back(trimmed(line.substr(start, at - start), " \t\""));
    start = at + 1;
  }
  return cells;
}

void read_table_lines(const Path& path, const std::function<void(const std::string&, std::size_t)>& on_line) {
  const std::string text = read_table_text(path);
  std::size_t line_number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    on_line(plain_line(rest.substr(0, end)), ++line_number);
    rest.remove_prefix(end);
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest.size()));
  }
}

void read_number_rows(const Path& path,
                      const std::function<void(std::span<const double>, std::size_t)>& on_row,
                      std::span<const std::string_view> column_names) {
  NumberRows rows(path, column_names);
  read_table_lines(path, [&](const std::string& line, std::size_t line_number) {
    const std::span<const double> row = rows.parse(std::string(without_comment(line)), line_number);
    if (!row.empty()) on_row(row, line_number);
  });
  rows.finish();
}

void read_number_column(const Path& path, std::string_view name,
                        const std::function<void(const ColumnLine&)>& on_line) {
  NumberRows rows(path, {&name, 1}, true);
  read_table_lines(path, [&](const std::string& text, std::size_t line_number) {
    const std::string line(without_comment(text));
    const std::span<const double> row = rows.parse(line, line_number);
    if (row.size() > 1) {
      throw file_error(path, fmt::format("line {} holds {} numbers", line_number, row.size()),
                       fmt::format("Give one a line, or put {} above the right column", name));
    }
    on_line(
        {text, line_number, row.empty() ? std::nullopt : std::optional(row[0]), rows.has_lone_comma(line)});
  });
  rows.finish();
}

std::string column_key(std::string_view cell) {
  std::string key = lower_case(cell);
  std::erase_if(
      key, [](char letter) { return std::string_view(" _-.()[]'").find(letter) != std::string_view::npos; });
  return key;
}

}  // namespace tracta
