// The order of names as people count: 2 before 10, in either letter case.
#pragma once

#include <compare>
#include <string_view>

namespace tracta {

bool is_decimal_digit(char letter);
/// Takes the digits that `text` starts with, and returns them without leading zeros.
std::string_view take_digits(std::string_view& text);
/// Takes a point and the digits after it, if `text` starts so, and returns the digits.
std::string_view take_fraction(std::string_view& text);
/// Without its extension.
std::string_view name_stem(std::string_view name);

/// With `has_fractions`, 1.25 comes before 1.5.
std::strong_ordering compare_naturally(std::string_view first, std::string_view second, bool has_fractions);
/// For file names: by their stems, and then by their bytes.
bool is_naturally_before(std::string_view first, std::string_view second, bool has_fractions = false);

}  // namespace tracta
