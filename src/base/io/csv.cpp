#include "base/io/csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/core/text.hpp"
#include "base/io/utf8.hpp"

namespace tracta {

std::string csv_text(std::string_view text) {
  const auto is_letter = [](char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
  };
  const auto is_plain = [&](char byte) {
    return is_letter(byte) || std::string_view("0123456789_-./").find(byte) != std::string_view::npos;
  };
  if (std::ranges::any_of(text, is_letter) && std::ranges::all_of(text, is_plain) && !text.starts_with('-') &&
      !is_altered_by_type_guessing(text)) {
    return std::string(text);
  }
  const bool is_formula = trimmed(text).find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0;
  std::string quoted = is_formula ? "\"'" : "\"";
  for (const char byte : valid_utf8(text, BadBytes::mark)) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

std::string csv_number(double number) { return std::isfinite(number) ? fmt::format("{:.8g}", number) : ""; }

bool is_altered_by_type_guessing(std::string_view text) {
  constexpr std::array<std::string_view, 6> kSpecialWords{"na", "n/a", "null", "none", "true", "false"};
  if (std::ranges::count(kSpecialWords, lower_case(text)) > 0) return true;
  const auto whole = parse_integer(text);
  // A spreadsheet keeps 15 digits.
  return parse_number(trimmed(text)) && !(whole && text.size() <= 15 && std::to_string(*whole) == text);
}

}  // namespace tracta
