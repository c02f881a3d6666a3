#include "base/io/natural_order.hpp"

#include <algorithm>
#include <utility>

namespace tracta {

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string_view take_digits(std::string_view& text) {
  const auto count =
      static_cast<std::size_t>(std::ranges::find_if_not(text, is_decimal_digit) - text.begin());
  std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  while (digits.starts_with('0')) digits.remove_prefix(1);
  return digits;
}

std::string_view take_fraction(std::string_view& text) {
  if (text.size() < 2 || text[0] != '.' || !is_decimal_digit(text[1])) return {};
  const std::string_view digits = text.substr(1, text.find_first_not_of("0123456789", 1) - 1);
  text.remove_prefix(1 + digits.size());
  return digits;
}

std::strong_ordering compare_naturally(std::string_view first, std::string_view second, bool has_fractions) {
  const auto folded = [](char letter) {
    return static_cast<unsigned char>(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
  };
  while (!first.empty() && !second.empty()) {
    if (is_decimal_digit(first[0]) && is_decimal_digit(second[0])) {
      const std::string_view one = take_digits(first);
      const std::string_view other = take_digits(second);
      if (one != other) return std::pair(one.size(), one) <=> std::pair(other.size(), other);
      if (!has_fractions) continue;
      if (const auto order = take_fraction(first) <=> take_fraction(second); std::is_neq(order)) return order;
    } else {
      if (folded(first[0]) != folded(second[0])) return folded(first[0]) <=> folded(second[0]);
      first.remove_prefix(1);
      second.remove_prefix(1);
    }
  }
  return first.size() <=> second.size();
}

std::string_view name_stem(std::string_view name) { return name.substr(0, name.rfind('.')); }

bool is_naturally_before(std::string_view first, std::string_view second, bool has_fractions) {
  const std::strong_ordering order = compare_naturally(name_stem(first), name_stem(second), has_fractions);
  return std::is_eq(order) ? first < second : std::is_lt(order);
}

}  // namespace tracta
