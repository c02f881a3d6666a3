// One row of a text table, parted into cells. docs/formats.md gives the rules.
#pragma once

#include <array>
#include <cstddef>
#include <list>
#include <string>
#include <string_view>
#include <vector>

namespace tracta {

/// A `title` lies above the header. In a table without a header, titles come as `values`.
enum class RowKind { empty, comment, title, header, values };

/// Its views last as long as the text that was split.
struct TableRow {
  /// Where it begins, from 1.
  std::size_t line = 0;
  /// More than 1 where a quoted cell holds line ends.
  std::size_t lines = 0;
  RowKind kind = RowKind::empty;
  /// Its first line, and the same without a comment at its end.
  std::string_view text, uncommented;
  /// Without their quotes and padding.
  std::vector<std::string_view> cells;
  /// Runs of blanks part its cells, so none is empty.
  bool is_spaced = false;
  bool has_open_quote = false;
  /// The cells that are no plain stretch of the text.
  std::list<std::string> unquoted;
};

/// As a separator: any run of blanks and tabs.
inline constexpr char kBlankGaps = ' ';
/// The same with semicolons and bars, and with commas on a line where they cannot be decimal marks.
inline constexpr char kAnyGaps = '\0';

/// The records of RFC 4180, with any separator and any line end.
class RowSplitter {
 public:
  /// Where cells hold names, a # within a row is text, unless it stands apart.
  RowSplitter(char separator, bool holds_names);

  /// Takes the first row of `text`, and returns its length with its line end.
  std::size_t split(std::string_view text, TableRow& row);

 private:
  bool starts_comment(std::string_view cell_so_far, std::string_view rest) const;
  std::size_t padding_at(std::string_view text) const;

  char separator_;
  bool holds_names_;
  bool is_spaced_;
  std::array<bool, 256> is_gap_{};
};

}  // namespace tracta
