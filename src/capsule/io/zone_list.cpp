#include "capsule/io/zone_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/core/text.hpp"
#include "base/io/text_table.hpp"
#include "capsule/model/zones.hpp"

namespace tracta::capsule {

std::optional<Zone> zone_in_cell(std::string_view cell) {
  const bool has_comma = cell.find(',') != std::string_view::npos && cell_number(cell);
  return has_comma ? parse_zone(fmt::format("{}", *cell_number(cell))) : parse_zone(cell);
}

bool ZoneListDoubts::take_title(std::string_view text, std::size_t line) {
  constexpr std::array<std::string_view, 6> kHeaders{"zone", "zones", "label", "labels", "organ", "section"};
  constexpr std::array<std::string_view, 8> kHeaderParts{"zone",  "label", "organ",  "section",
                                                         "class", "pred",  "result", "value"};
  const bool is_rule = text.size() >= 3 && trimmed(text, "-=_*").empty();
  if (is_rule) return true;
  const std::string key = column_key(text);
  if (std::ranges::count(kHeaders, key) > 0) {
    has_header_ = true;
    doubtful_title_.clear();
    return true;
  }
  // Only a spreadsheet's error keeps its #.
  if (has_header_ || text.starts_with('#') || std::exchange(last_title_, text) == text) return false;
  // R names a column x.
  const bool names_column = key == "x" || std::ranges::any_of(kHeaderParts, [&](std::string_view part) {
                              return key.starts_with(part) || key.ends_with(part);
                            });
  const bool is_one_word = text.find_first_of(" \t0123456789") == std::string_view::npos;
  if (is_one_word && !names_column && doubtful_title_.empty())
    doubtful_title_ =
        fmt::format("line {}, {}, is not a zone, and was taken as a title.", line, excerpt(text));
  return true;
}

void ZoneListDoubts::take_zone(std::size_t line) {
  std::size_t& first = first_after_[std::min<std::size_t>(std::exchange(empty_lines_, 0), 2)];
  if (zones_++ > 0 && first == 0) first = line;
}

std::vector<std::string> ZoneListDoubts::warnings() const {
  std::vector<std::string> found;
  if (!doubtful_title_.empty()) found.push_back(doubtful_title_);
  // Some programs leave every second line empty.
  const auto [after_none, after_one, after_more] = first_after_;
  const bool one_is_odd = after_none > 0 && after_one > 0 && (after_more == 0 || after_one < after_more);
  if (const std::size_t line = one_is_odd ? after_one : after_more; line > 0) {
    found.push_back(
        fmt::format("empty lines between its zones, the first above line {}, were passed over. If they are "
                    "frames, every later frame is shifted: write NA in them.",
                    line));
  }
  return found;
}

}  // namespace tracta::capsule
