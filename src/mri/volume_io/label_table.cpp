#include "mri/volume_io/label_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_source.hpp"
#include "base/io/utf8.hpp"

namespace tracta::mri {
namespace {

struct LabelRow {
  std::size_t line;
  std::vector<std::string> cells;
};

/// A spreadsheet may have written 17 as 17.0 or 17,0.
std::optional<std::int64_t> whole_number(std::string cell) {
  if (cell.ends_with(",0") || cell.ends_with(",00")) cell[cell.rfind(',')] = '.';
  const std::optional<double> value = parse_number(cell);
  if (!value || !(std::abs(*value) < 0x1p53) || *value != std::floor(*value)) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

bool is_name_cell(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  const std::optional<double> value = parse_number(cell);
  return !cell.empty() && !(value && std::isfinite(*value));
}

/// A blank as `separator` stands for any run of blanks, after which # begins a comment.
std::vector<std::string> label_cells(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char byte = line[i];
    if (byte == '"' && quoted && line.substr(i + 1).starts_with('"')) {
      cells.back() += line[i++];
    } else if (byte == '"' && (quoted || trimmed(cells.back()).empty())) {
      quoted = !quoted;
    } else if (!quoted && (byte == separator || (separator == ' ' && byte == '\t'))) {
      cells.emplace_back();
    } else if (!quoted && separator == ' ' && byte == '#' && cells.back().empty()) {
      break;
    } else {
      cells.back() += byte;
    }
  }
  for (std::string& cell : cells) cell = std::string(trimmed(cell));
  if (separator == ' ') std::erase(cells, "");
  return cells;
}

std::vector<LabelRow> label_rows(std::string_view text, char separator) {
  std::vector<LabelRow> rows;
  std::size_t number = 0;
  for (const std::string_view line : split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n')) {
    ++number;
    const std::string_view content = trimmed(line, " \t\r,;|\"");
    if (!content.empty() && !content.starts_with('#'))
      rows.push_back({number, label_cells(trimmed(line, "\r"), separator)});
  }
  return rows;
}

bool is_label_row(const LabelRow& row, char separator) {
  const auto is_label = [](const std::string& cell) { return whole_number(cell).has_value(); };
  return std::ranges::any_of(row.cells, is_name_cell) &&
         (separator == ' ' ? is_label(row.cells.front()) || is_label(row.cells.back())
                           : std::ranges::any_of(row.cells, is_label));
}

/// The first that parts most of the rows that any parts into a number and a name.
char label_separator(std::string_view text) {
  constexpr std::string_view kSeparators = "\t;,| ";
  std::vector<std::ptrdiff_t> scores;
  for (const char separator : kSeparators) {
    scores.push_back(std::ranges::count_if(
        label_rows(text, separator), [&](const LabelRow& row) { return is_label_row(row, separator); }));
  }
  // A title may pass for one more row.
  const std::ptrdiff_t enough = std::max<std::ptrdiff_t>(std::ranges::max(scores) - 1, 1);
  const auto chosen = std::ranges::find_if(scores, [&](std::ptrdiff_t score) { return score >= enough; });
  return chosen == scores.end() ? ' ' : kSeparators[static_cast<std::size_t>(chosen - scores.begin())];
}

/// Rewrites rows that blanks part, whose names may be several words, as a number and a name.
void join_name_words(std::span<LabelRow> rows) {
  const auto numbers_at_end = [](const LabelRow& row) {
    return std::ranges::find_if(row.cells.rbegin(), row.cells.rend(), is_name_cell) - row.cells.rbegin();
  };
  const bool number_first =
      std::ranges::count_if(rows, [](const LabelRow& row) { return is_name_cell(row.cells[0]); }) * 2 <=
      std::ssize(rows);
  std::ptrdiff_t colours = 4;
  for (const LabelRow& row : rows) colours = std::min(colours, numbers_at_end(row));
  if (!number_first || colours < 3) colours = 0;
  for (LabelRow& row : rows) {
    std::vector<std::string>& cells = row.cells;
    if (!number_first) std::rotate(cells.begin(), cells.end() - 1, cells.end());
    // ITK-SNAP puts its colours before the name.
    const auto last = cells.end() - colours;
    const auto first = std::find_if(cells.begin() + 1, last, is_name_cell);
    const auto name_start = first - cells.begin() > 3 ? first : cells.begin() + 1;
    cells = {cells[0], fmt::format("{}", fmt::join(name_start, last, " "))};
  }
}

class LabelColumns {
 public:
  LabelColumns(const Path& path, const LabelRow* header, std::span<const LabelRow> rows)
      : path_(path), header_(header), rows_(rows) {}

  std::size_t numbers() const {
    std::vector<std::size_t> columns =
        columns_where([](const std::string& cell) { return whole_number(cell).has_value(); });
    std::erase_if(columns, [&](std::size_t column) {
      return first_named({column}, {"r", "g", "b", "a", "red", "green", "blue", "alpha"}).has_value();
    });
    if (const auto named =
            first_named(columns, {"index", "label", "labelid", "labelvalue", "labelindex", "labelnumber",
                                  "value", "intensity", "id", "roiid", "regionid", "number", "no", "code"})) {
      return *named;
    }
    // One column is the label, and three or more beside it are its colour.
    if (columns.empty() || columns.size() == 2) {
      throw file_error(path_, "it is not clear which column holds the labels' numbers",
                       "Put a header above the table that calls that column index");
    }
    return columns[0];
  }

  std::size_t names() const {
    const std::vector<std::size_t> columns = columns_where(is_name_cell);
    if (columns.empty())
      throw file_error(path_, "no column of it holds names", "Give a number and a name on each line");
    return first_named(columns,
                       {"name", "labelname", "regionname", "roiname", "region", "structure", "roi", "label"})
        .value_or(columns[0]);
  }

 private:
  /// Those in which at least half of the cells pass.
  template <class Predicate>
  std::vector<std::size_t> columns_where(Predicate passes) const {
    std::vector<std::size_t> counts;
    for (const LabelRow& row : rows_) {
      counts.resize(std::max(counts.size(), row.cells.size()));
      for (std::size_t i = 0; i < row.cells.size(); ++i) counts[i] += passes(row.cells[i]) ? 1 : 0;
    }
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (2 * counts[i] >= rows_.size()) columns.push_back(i);
    }
    return columns;
  }

  std::optional<std::size_t> first_named(const std::vector<std::size_t>& columns,
                                         std::initializer_list<std::string_view> titles) const {
    if (header_ == nullptr) return std::nullopt;
    for (const std::string_view title : titles) {
      for (const std::size_t column : columns) {
        if (column >= header_->cells.size()) break;
        std::string letters = lower_case(header_->cells[column]);
        std::erase_if(letters, [](char byte) { return byte < 'a' || byte > 'z'; });
        if (letters == title) return column;
      }
    }
    return std::nullopt;
  }

  const Path& path_;
  const LabelRow* header_;
  std::span<const LabelRow> rows_;
};

std::string read_label_text(const Path& path) {
  std::string text = open_file(path)->read_text(kMaxHeaderBytes + 1);
  if (text.find('\0') != std::string::npos || trimmed(text).starts_with('<')) {
    throw file_error(path, "it is not a table in plain UTF-8 text",
                     "Save it as UTF-8 CSV, not as UTF-16, XML or a workbook");
  }
  if (text.size() > kMaxHeaderBytes)
    throw file_error(path, "it is over the limit of 16 MiB", "Keep only the labels that you use");
  return std::string(without_byte_order_mark(text));
}

}  // namespace

std::map<std::int64_t, std::string> read_label_table(const Path& path) {
  const std::string text = read_label_text(path);
  const char separator = label_separator(text);
  std::vector<LabelRow> all_rows = label_rows(text, separator);
  const auto is_data = [&](const LabelRow& row) { return is_label_row(row, separator); };
  const auto line_error = [&](const LabelRow& row) {
    return file_error(path, fmt::format("line {} does not hold a whole number and a name", row.line),
                      "Correct it, or start the line with # if it is a comment");
  };
  auto first = std::ranges::find_if(all_rows, is_data);
  if (first == all_rows.end())
    throw file_error(path, "it holds no labels", "Give a number and a name on each line");
  // A title such as "Atlas 2024" passes for a label, but a header or a row of another shape follows it.
  if (separator == ' ' && all_rows.end() - first > 1 && is_name_cell(first->cells[0]) &&
      !(is_data(first[1]) && is_name_cell(first[1].cells[0]))) {
    if (const auto next = std::find_if(first + 1, all_rows.end(), is_data); next != all_rows.end())
      first = next;
  }
  const std::span rows(first, all_rows.end());
  if (const auto bad = std::ranges::find_if_not(rows, is_data); bad != rows.end()) throw line_error(*bad);

  std::size_t number_column = 0;
  std::size_t name_column = 1;
  if (separator == ' ') {
    join_name_words(rows);
  } else {
    const LabelColumns columns(path, first == all_rows.begin() ? nullptr : &first[-1], rows);
    number_column = columns.numbers();
    name_column = columns.names();
  }
  std::map<std::int64_t, std::string> names;
  for (const LabelRow& row : rows) {
    if (row.cells.size() <= std::max(number_column, name_column)) throw line_error(row);
    const auto label = whole_number(row.cells[number_column]);
    const std::string& name = row.cells[name_column];
    if (!label || name.empty()) throw line_error(row);
    if (valid_utf8(name, BadBytes::drop) != name) {
      throw file_error(path, fmt::format("line {} is not UTF-8 text", row.line), "Save it as UTF-8");
    }
    if (names.emplace(*label, name).first->second != name) {
      throw file_error(path, fmt::format("line {} gives label {} a second name", row.line, *label),
                       "Keep one of them");
    }
  }
  return names;
}

}  // namespace tracta::mri
