#include "base/io/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"

namespace tracta {
namespace {

/// The header and the separator are sought in so much of the text.
constexpr std::size_t kHeadBytes = std::size_t{1} << 20;
constexpr std::size_t kHeadRows = 256;

/// Such as 1,250, which is a thousand times more in England than in France.
bool could_group_thousands(std::string_view cell) {
  cell = trimmed(cell, "+-\u2212\u2013");
  const std::size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell.size() == comma + 4 && cell.front() != '0';
}

void drop_empty_cells_past(std::size_t width, TableRow& row) {
  while (row.cells.size() > width && row.cells.back().empty()) row.cells.pop_back();
}

/// A line as it would head the table. NumPy writes a header as a comment, and Slicer after "# columns =".
TableRow as_header(const TableRow& line, RowSplitter& splitter) {
  TableRow row;

  if (line.kind == RowKind::comment) {
    std::string_view text = trimmed(line.text, "# \t");
    const std::size_t mark = text.find_first_of(":=");
    if (mark < text.find_first_of(",;|\t")) text.remove_prefix(mark + 1);
    splitter.split(text, row);
  } else {
    row.cells = line.cells;
  }
  row.kind = line.kind;
  row.is_spaced = line.is_spaced;
  // In "x (mm) y (mm)" the units are no columns.
  if (row.is_spaced) {
    std::erase_if(row.cells, [](std::string_view cell) {
      return cell.find_first_of("([") == 0 && cell.find_first_of(")]") == cell.size() - 1;
    });
  }
  return row;
}

/// What the head of a text looks like under one separator.
struct TableGuess {
  RowSplitter splitter;
  std::ptrdiff_t score = 0;
  std::vector<std::string> header;
  std::size_t header_line = 0;
};

TableGuess guess_with(char separator, std::string_view head, const TableRules& rules) {
  TableGuess guess{{separator, rules.holds_names}};
  RowSplitter loose(kAnyGaps, false);
  TableRow row{.line = 1}, pieces;
  bool is_in_comment = false, has_values = false;
  std::size_t rows = 0, below = 0, fitting = 0;
  while (!head.empty() && rows < kHeadRows && !(has_values && guess.header.empty())) {
    row.line += row.lines;
    head.remove_prefix(guess.splitter.split(head, row));
    const bool is_comment = row.kind == RowKind::comment;
    if (row.kind == RowKind::empty) continue;
    rows += is_comment ? 0 : 1;
    if (rules.is_row) {
      guess.score += !is_comment && rules.is_row(row) ? 1 : 0;
      continue;
    }
    // Of two lines that pass, the upper is a title or a comment.
    if (fitting == 0 && !has_values && (!is_comment || is_in_comment || guess.header.empty())) {
      const TableRow header = as_header(row, guess.splitter);
      if (rules.is_header(header) && (is_in_comment || !std::ranges::equal(header.cells, guess.header))) {
        guess.header.assign(header.cells.begin(), header.cells.end());
        guess.header_line = row.line;
        // Slicer's points have up to two more cells than it names.
        const bool is_slicers = row.text.starts_with("# columns = id,");
        guess.header.resize(guess.header.size() + (is_slicers ? 2 : 0));
        is_in_comment = is_comment && !is_slicers;
        below = 0;
        continue;
      }
    }
    if (is_comment) continue;
    if (!rules.needs_header && !has_values) {
      loose.split(row.text, pieces);
      has_values = !is_title(pieces.cells);
    }
    if (guess.header.empty()) continue;
    const std::size_t width = guess.header.size();
    drop_empty_cells_past(width, row);
    const bool may_be_short = !row.is_spaced && (!is_in_comment || rules.needs_header);
    ++below;
    fitting += row.cells.size() == width || (may_be_short && row.cells.size() > 1) ? 1 : 0;
  }
  // A sentence or a comment may well hold the names of columns, so the rows must bear it out.
  const bool may_be_prose = row.is_spaced || is_in_comment;
  const bool is_borne_out = 2 * fitting >= below;
  if (!guess.header.empty() && (is_borne_out || !may_be_prose)) guess.score = 1;
  // Any rows bear out a single name, so a wider header goes before it.
  if (guess.header.size() > 1 && is_borne_out) guess.score = 3;
  return guess;
}

Error too_large_error(const Path& path, std::uint64_t max_bytes) {
  return file_error(path, fmt::format("it is over the limit of {} MiB for such a table", max_bytes >> 20),
                    "Split it, or keep only the rows that you use");
}

}  // namespace

TextTable::TextTable(ByteReader input, const TableRules& rules)
    : input_(std::move(input)), max_bytes_(rules.max_bytes) {
  if (input_.peek(4096).substr(0, 4096).find('\0') != std::string_view::npos)
    throw file_error(path(), "it is not plain UTF-8 text", "Save it as UTF-8, not as UTF-16 or a workbook");
  if (is_regular_file(path()) && file_bytes(path()) > max_bytes_) throw too_large_error(path(), max_bytes_);
  if (!rules.is_header && !rules.is_row) return;
  std::vector<TableGuess> guesses;
  for (const char separator : {';', '\t', ',', '|', rules.holds_names ? kBlankGaps : kAnyGaps})
    guesses.push_back(guess_with(separator, input_.peek(kHeadBytes), rules));
  // A title may pass for one more row.
  const std::ptrdiff_t best = std::ranges::max_element(guesses, {}, &TableGuess::score)->score;
  const auto chosen = std::ranges::find_if(
      guesses, [&](const TableGuess& guess) { return guess.score > 0 && guess.score >= best - 1; });
  if (chosen == guesses.end()) return;
  splitter_ = chosen->splitter;
  header_ = std::move(chosen->header);
  header_line_ = chosen->header_line;
}

std::optional<std::size_t> TextTable::column(std::span<const std::string_view> keys) const {
  for (const std::string_view key : keys) {
    const auto found = std::ranges::find(header_, key, column_key);
    if (found == header_.end()) continue;
    if (std::ranges::count(header_, key, column_key) > 1)
      throw error(fmt::format("two columns are named {}", excerpt(*found)), "Rename one", header_line_);
    return found - header_.begin();
  }
  return std::nullopt;
}

bool TextTable::next() {
  row_.line += row_.lines;
  std::size_t length = 0;
  // A row that reaches the end of the buffer may go on.
  for (std::size_t wanted = 1;;) {
    const std::string_view text = input_.peek(wanted);
    length = splitter_.split(text, row_);
    if (text.empty()) return false;
    if (text.size() < wanted || (length < text.size() && !row_.has_open_quote)) break;
    if (text.size() > kMaxHeaderBytes) {
      if (row_.has_open_quote) break;
      throw error("it is longer than 16 MiB", "Check that it is the right file");
    }
    wanted = 2 * text.size();
  }
  input_.consume(length);
  if (input_.position() > max_bytes_) throw too_large_error(path(), max_bytes_);
  if (row_.has_open_quote) throw error("a quote is never closed", "Close it, or remove it");
  if (header_.empty()) return true;
  drop_empty_cells_past(header_.size(), row_);
  if (row_.line == header_line_) row_.kind = RowKind::header;
  if (row_.kind != RowKind::values) return true;
  if (row_.line < header_line_) {
    row_.kind = RowKind::title;
  } else if (std::ranges::equal(row_.cells, header_)) {
    row_.kind = RowKind::header;
  } else if (row_.cells.size() > header_.size() || (row_.is_spaced && row_.cells.size() < header_.size())) {
    // A spreadsheet may leave out the empty cells at a row's end, but between blanks they could be anywhere.
    throw width_error(row_.cells.size());
  }
  return true;
}

std::optional<double> TextTable::number(std::string_view cell) {
  if (const auto plain = parse_number(cell)) return plain;
  const std::optional<double> value = cell_number(cell);
  if (!value || commas_are_decimal_ || cell.find(',') == std::string_view::npos) return value;
  commas_are_decimal_ = !could_group_thousands(cell);
  if (!doubtful_comma_) {
    doubtful_comma_ = error(excerpt(cell) + " may hold a decimal comma or a thousands separator",
                            "Write numbers with a decimal point and no grouping");
  }
  return value;
}

void TextTable::check_commas() const {
  if (doubtful_comma_ && !commas_are_decimal_) throw Error(*doubtful_comma_);
}

Error TextTable::error(std::string_view cause, std::string_view cure, std::size_t line) const {
  return file_error(path(), fmt::format("line {}: {}", line > 0 ? line : row_.line, cause), cure);
}

Error TextTable::width_error(std::size_t cells, std::size_t line) const {
  return error(
      fmt::format("it has {} cells under a header of {}", cells, header_.size()),
      "Name every column, part the cells as the header's are, and quote any that holds the separator", line);
}

std::string column_key(std::string_view cell) {
  std::string key = lower_case(cell);
  replace_all(key, "\u00A0", "");
  // A separator stays, so that a line which is parted wrongly names no column.
  std::erase_if(key, [](char byte) {
    return std::string_view(" _-.()[]'\"#*:?").find(byte) != std::string_view::npos;
  });
  return key;
}

std::optional<double> cell_number(std::string_view cell) {
  if (const auto plain = parse_number(cell)) return plain;
  std::string plain(cell);
  for (const std::string_view minus : {"\u2212", "\u2013"}) replace_all(plain, minus, "-");
  std::ranges::replace(plain, ',', '.');
  return parse_number(plain);
}

std::optional<std::int64_t> whole_number(std::string_view cell) {
  const std::optional<double> value = cell_number(cell);
  if (!value || !(std::abs(*value) < 0x1p53) || *value != std::floor(*value)) return std::nullopt;
  if (cell.ends_with(",000") && could_group_thousands(cell)) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

bool is_missing_value(std::string_view cell) {
  constexpr std::array<std::string_view, 10> kWords{"",     "na",   "nan", "-nan",   "n/a",
                                                    "null", "none", "-",   "\u2013", "\u2212"};
  return cell.size() <= 4 && std::ranges::count(kWords, lower_case(cell)) > 0;
}

bool is_title(std::span<const std::string_view> cells) {
  const auto number = [](std::string_view cell) { return cell_number(trimmed(cell, "[](){}'\"")); };
  const auto is_number = [&](std::string_view cell) { return number(cell).has_value(); };
  const auto is_hole = [](std::string_view cell) {
    return is_missing_value(cell) || is_missing_value(column_key(cell)) || cell.starts_with('#');
  };
  const auto is_value = [&](std::string_view cell) { return is_number(cell) || is_hole(cell); };
  // Such as 10mm or 2.O, but not the time of day.
  const auto is_mistyped = [](std::string_view cell) {
    return trimmed(cell, "+-.[(").find_first_of("0123456789") == 0 &&
           cell.find(':') == std::string_view::npos;
  };
  // A rule of dashes, or a row of a spreadsheet with nothing in it.
  if (std::ranges::all_of(cells, &std::string::empty, column_key)) return true;
  if (std::ranges::all_of(cells, is_value) || 2 * std::ranges::count_if(cells, is_number) > std::ssize(cells))
    return false;
  if (cells.size() == 1) return true;
  const bool starts_as_values = is_number(cells[0])
                                    ? number(cells[0]) < 0 || (is_value(cells[1]) && cells[1] != "-")
                                    : is_hole(cells[0]) && !column_key(cells[0]).empty();
  return !starts_as_values && !std::ranges::all_of(cells, is_mistyped);
}

}  // namespace tracta
