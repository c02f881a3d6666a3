// The cells of a table as a spreadsheet saves it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/text.hpp"

namespace tracta {

/// The records of RFC 4180, with any separator and any line end. A quoted cell may hold both.
class SheetRecords {
 public:
  SheetRecords(std::string_view text, char separator)
      : rest_(without_byte_order_mark(text)), separator_(separator) {}

  /// False after the last.
  bool next();

  /// Without the empty ones at the end.
  const std::vector<std::string>& cells() const { return cells_; }
  /// Where the record begins, from 1.
  std::size_t line() const { return line_; }
  bool has_open_quote() const { return is_open_; }

 private:
  std::string_view rest_;
  char separator_;
  std::vector<std::string> cells_;
  std::size_t line_ = 0;
  std::size_t next_line_ = 1;
  bool is_open_ = false;
};

/// A cell as a whole number that a spreadsheet wrote, such as 1200, 1200.0, 1,200 or 1 200, where decimals
/// follow `decimal_mark`.
std::optional<std::int64_t> sheet_integer(std::string text, char decimal_mark);

}  // namespace tracta
