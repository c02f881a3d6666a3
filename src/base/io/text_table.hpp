// Tables of numbers as people save or type them.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/failure.hpp"

namespace tracta {

/// Calls `on_line` for each line of a text file, with its number from 1. What word processors make of blanks
/// and minus signs is turned back.
void read_table_lines(const Path& path,
                      const std::function<void(const std::string& text, std::size_t line)>& on_line);

/// What a spreadsheet writes for a failed formula starts with # too, but must not hide its row.
std::string_view without_comment(std::string_view line);

/// The cells between the separators that lie outside quotes. A run of blanks is one separator.
std::vector<std::string_view> separated_cells(std::string_view line, char separator);

/// Calls `on_row` for each row of numbers, with its line number from 1.
///
/// Cells may be parted by blanks, tabs, commas or semicolons, and wrapped in quotes or brackets. Where
/// something else parts them, a comma is a decimal mark. Empty rows and `#` comments are passed over, and
/// so are titles and headers above the first row. Any other text is an error that names its line.
/// Where a header holds all of `column_names` (in lower case), a row is those columns, in that order.
void read_number_rows(const Path& path,
                      const std::function<void(std::span<const double> row, std::size_t line)>& on_row,
                      std::span<const std::string_view> column_names = {});

/// A line of a file that holds one column of numbers.
struct ColumnLine {
  /// With its comment.
  std::string_view text;
  /// From 1.
  std::size_t line = 0;
  /// Empty for a title, a header, a comment or an empty line.
  std::optional<double> number;
  /// No header names the column, and a lone comma among digits was taken as a decimal mark.
  bool has_comma = false;
};

/// The same for one number a line, or for the column `name` of a wider table. `on_line` gets every line.
void read_number_column(const Path& path, std::string_view name,
                        const std::function<void(const ColumnLine&)>& on_line);

/// "Time (s)" and "time_s" both give "times".
std::string column_key(std::string_view cell);

}  // namespace tracta
