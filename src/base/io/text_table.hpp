// The one reader of text tables, as people save or type them. docs/formats.md gives its rules.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/limits.hpp"
#include "base/io/byte_reader.hpp"
#include "base/io/table_row.hpp"

namespace tracta {

/// What a caller knows of its table. The separator is the one under which a line passes `is_header`, or most
/// lines pass `is_row`. Where none does, any gap parts the cells.
struct TableRules {
  std::function<bool(const TableRow&)> is_header;
  /// In place of `is_header`, for a table that is known by its rows.
  std::function<bool(const TableRow&)> is_row;
  /// The header is sought below lines of numbers too.
  bool needs_header = false;
  bool holds_names = false;
  std::uint64_t max_bytes = kMaxTextFileBytes;
};

class TextTable {
 public:
  TextTable(ByteReader input, const TableRules& rules);
  TextTable(const Path& path, const TableRules& rules) : TextTable(ByteReader(open_file(path)), rules) {}

  /// Empty where there is none.
  const std::vector<std::string>& header() const { return header_; }
  std::size_t header_line() const { return header_line_; }
  /// The column of the first of these keys that the header has. Refuses one that it has twice.
  std::optional<std::size_t> column(std::span<const std::string_view> keys) const;
  std::optional<std::size_t> column(std::string_view key) const { return column({&key, 1}); }

  /// Goes to the next row of any kind, and is false after the last. Refuses a quote that is never closed, and
  /// values that do not fit the header. A header may come again, as where files were joined.
  bool next();
  const TableRow& row() const { return row_; }
  /// Empty where the row has no such cell.
  std::string_view cell(std::optional<std::size_t> column) const {
    return column && *column < row_.cells.size() ? row_.cells[*column] : std::string_view();
  }

  /// As `cell_number`, and notes what the cell shows of the file's commas.
  std::optional<double> number(std::string_view cell);
  /// Throws where each comma that `number` has met could group thousands.
  void check_commas() const;

  const Path& path() const { return input_.path(); }
  /// These name the current row's line, unless they are given another.
  Error error(std::string_view cause, std::string_view cure, std::size_t line = 0) const;
  Error width_error(std::size_t cells, std::size_t line = 0) const;

 private:
  ByteReader input_;
  std::uint64_t max_bytes_;
  RowSplitter splitter_{kAnyGaps, false};
  std::vector<std::string> header_;
  std::size_t header_line_ = 0;
  TableRow row_{.line = 1};
  bool commas_are_decimal_ = false;
  std::optional<Error> doubtful_comma_;
};

/// "Time (s)" and "time_s" both give "times".
std::string column_key(std::string_view cell);

/// With a decimal point or comma, and with what word processors make of a minus sign.
std::optional<double> cell_number(std::string_view cell);
/// Such as 17, 17.0 or 17,0, but not 17,000.
std::optional<std::int64_t> whole_number(std::string_view cell);
/// As R, pandas, spreadsheets and people write that there is no value.
bool is_missing_value(std::string_view cell);
/// Whether text above the first row may be passed over: not if it is values that are mistyped or missing.
bool is_title(std::span<const std::string_view> cells);

}  // namespace tracta
