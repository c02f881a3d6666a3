#include "base/io/number_table.hpp"

#include <algorithm>

#include "base/core/text.hpp"

namespace tracta {
namespace {

constexpr const char* kPlainNumberCure =
    "Give plain numbers, with no unit, date or h:mm:ss, and start a comment with #";

/// "X (mm)" gives "x".
std::string without_unit(std::string_view cell) {
  const bool has_unit = cell.find_first_of(")]") == cell.size() - 1;
  return lower_case(trimmed(has_unit ? cell.substr(0, cell.find_first_of("([")) : cell));
}

/// Lists that were pasted from a program have brackets, but accountants write a negative number as (2).
std::string_view without_brackets(std::string_view cell) {
  return cell.starts_with('(') && cell.ends_with(')') ? cell : trimmed(cell, "[](){}'\"");
}

}  // namespace

NumberTable::NumberTable(ByteReader input, NumberRules rules)
    : rules_(std::move(rules)),
      table_(std::move(input),
             {.is_header = [&](const TableRow& row) { return !columns_in(row.cells).empty(); },
              .max_bytes = rules_.max_bytes}),
      columns_(columns_in(std::vector<std::string_view>(table_.header().begin(), table_.header().end()))) {}

std::vector<std::size_t> NumberTable::columns_in(std::span<const std::string_view> header) const {
  for (const std::string_view listed : rules_.headers) {
    const std::vector<std::string_view> names = words(listed);
    std::vector<std::size_t> columns;
    for (const std::string_view name : names) {
      auto found = std::ranges::find(header, name, without_unit);
      // On its own, a word such as "Times" is a title.
      if (found == header.end() && header.size() > 1)
        found = std::ranges::find(header, column_key(name), column_key);
      if (found != header.end()) columns.push_back(found - header.begin());
    }
    if (columns.size() == names.size()) return columns;
  }
  return {};
}

void NumberTable::pick_cells() {
  const TableRow& row = table_.row();
  if (!columns_.empty()) {
    if (row.cells.size() <= std::ranges::max(columns_)) throw table_.width_error(row.cells.size());
    cells_.clear();
    for (const std::size_t column : columns_) cells_.push_back(row.cells[column]);
    return;
  }
  cells_ = row.cells;
  if (rules_.has_one_column) {
    const std::string_view line = trimmed(row.uncommented, " \t;|");
    has_lone_comma_ = cells_.size() == 2 && std::ranges::count(line, ',') == 1 &&
                      line.find_first_not_of("0123456789,+-Ee") == std::string_view::npos;
    if (has_lone_comma_) cells_ = {line};
  }
  // A spreadsheet that was given a whole line as one cell quotes it.
  if (cells_.size() == 1 && !row.unquoted.empty()) cells_ = words(cells_[0], " \t;");
}

bool NumberTable::next() {
  numbers_.clear();
  if (!table_.next()) {
    table_.check_commas();
    return false;
  }
  if (table_.row().kind != RowKind::values) return true;
  pick_cells();
  if (!has_numbers_ && is_title(cells_)) {
    if (columns_.empty() && !std::ranges::is_sorted(columns_in(cells_)))
      throw table_.error("this header does not fit the rows below it", "Give each column one name");
    // Under a header, only a row of units is passed over.
    const auto has_digit = [](std::string_view cell) {
      return cell.find_first_of("0123456789") != cell.npos;
    };
    if (columns_.empty() ||
        (std::ranges::none_of(cells_, has_digit) && !std::ranges::all_of(cells_, &std::string_view::empty)))
      return true;
  }
  for (const std::string_view cell : std::span(cells_).first(std::min(cells_.size(), rules_.max_numbers))) {
    std::optional<double> value = table_.number(cell);
    if (!value) value = table_.number(without_brackets(cell));
    if (!value) throw table_.error(excerpt(cell) + " is not a number", kPlainNumberCure);
    numbers_.push_back(*value);
  }
  has_numbers_ |= !numbers_.empty();
  return true;
}

void NumberTable::require_numbers() const {
  if (!has_numbers_) throw file_error(table_.path(), "it holds no rows of numbers", kPlainNumberCure);
}

void read_number_rows(const Path& path,
                      const std::function<void(std::span<const double>, std::size_t)>& on_row,
                      std::string_view header) {
  NumberTable table(ByteReader(open_file(path)), {{header}});
  while (table.next()) {
    if (!table.numbers().empty()) on_row(table.numbers(), table.text().row().line);
  }
  table.require_numbers();
}

}  // namespace tracta
