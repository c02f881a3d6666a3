#include "base/io/sheet_records.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/core/text.hpp"

namespace tracta {
namespace {

constexpr std::size_t kMaxSheetColumns = 16'384;

std::string without_padding(std::string_view cell) {
  constexpr std::string_view kHardBlank = "\u00A0";
  for (std::size_t size = 0; size != cell.size();) {
    size = cell.size();
    cell = trimmed(cell);
    if (cell.starts_with(kHardBlank)) cell.remove_prefix(kHardBlank.size());
    if (cell.ends_with(kHardBlank)) cell.remove_suffix(kHardBlank.size());
  }
  return std::string(cell);
}

}  // namespace

bool SheetRecords::next() {
  if (rest_.empty()) return false;
  line_ = next_line_;
  cells_.assign(1, "");
  is_open_ = false;
  for (bool is_blank = true; !rest_.empty();) {
    const char byte = rest_.front();
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
    const bool ends_line = byte == '\r' || byte == '\n';
    next_line_ += ends_line ? 1 : 0;
    if (byte == '"' && is_open_ && rest_.starts_with('"')) {
      cells_.back() += byte;
      rest_.remove_prefix(1);
    } else if (byte == '"' && (is_open_ || is_blank)) {
      is_open_ = !is_open_;
    } else if (!is_open_ && ends_line) {
      break;
    } else if (!is_open_ && byte == separator_ && cells_.size() < kMaxSheetColumns) {
      cells_.emplace_back();
      is_blank = true;
    } else {
      cells_.back() += byte;
      is_blank &= byte == ' ';
    }
  }
  for (std::string& cell : cells_) cell = without_padding(cell);
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  return true;
}

std::optional<std::int64_t> sheet_integer(std::string text, char decimal_mark) {
  if (text.size() > 64) return std::nullopt;
  for (const std::string_view gap : {"\u00A0", "\u202F", "\u2019"}) replace_all(text, gap, " ");
  if (const std::size_t mark = text.find(decimal_mark); mark != std::string::npos) {
    if (text.find_first_not_of('0', mark + 1) != std::string::npos) return std::nullopt;
    text.resize(mark);
  }
  const std::size_t first = text.find_first_of(".,' ");
  if (first == std::string::npos) return parse_integer(text);
  const std::vector<std::string_view> groups = split(text, text[first]);
  const bool is_grouped =
      first >= 1 && first <= 3 && text.front() != '0' &&
      std::all_of(groups.begin() + 1, groups.end(), [](auto group) { return group.size() == 3; });
  return is_grouped ? parse_integer(fmt::format("{}", fmt::join(groups, ""))) : std::nullopt;
}

}  // namespace tracta
