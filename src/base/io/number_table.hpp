// A text table whose rows are numbers.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "base/io/text_table.hpp"

namespace tracta {

struct NumberRules {
  /// Such as "x y z". Where the header has all the names of one, a row is those columns, in that order.
  std::vector<std::string_view> headers;
  /// Without a header, 0,5 on a line of its own is one number.
  bool has_one_column = false;
  /// Without a header, the cells after so many are not read.
  std::size_t max_numbers = SIZE_MAX;
  std::uint64_t max_bytes = kMaxTextFileBytes;
};

class NumberTable {
 public:
  NumberTable(ByteReader input, NumberRules rules);

  /// Goes to the next row of any kind, and is false after the last. Refuses text below the first numbers.
  bool next();
  /// Empty for a title, a header, a comment or an empty row.
  std::span<const double> numbers() const { return numbers_; }
  /// Whether this row or one above it holds numbers.
  bool has_numbers() const { return has_numbers_; }
  /// Throws unless it has.
  void require_numbers() const;
  /// Whether this row is digits with a comma among them, which was taken as a decimal mark.
  bool has_lone_comma() const { return has_lone_comma_; }

  const TextTable& text() const { return table_; }
  /// Those of the header that give a row, or none.
  const std::vector<std::size_t>& columns() const { return columns_; }

 private:
  std::vector<std::size_t> columns_in(std::span<const std::string_view> header) const;
  void pick_cells();

  NumberRules rules_;
  TextTable table_;
  std::vector<std::size_t> columns_;
  std::vector<std::string_view> cells_;
  std::vector<double> numbers_;
  bool has_numbers_ = false;
  bool has_lone_comma_ = false;
};

/// Calls `on_row` for each row of numbers, of which there must be one. `header` is as in `NumberRules`.
void read_number_rows(const Path& path,
                      const std::function<void(std::span<const double> row, std::size_t line)>& on_row,
                      std::string_view header = {});

}  // namespace tracta
