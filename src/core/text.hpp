#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracta {

inline constexpr std::string_view kBlanks = " \t\r\n\v\f";

std::string_view trimmed(std::string_view text, std::string_view drop = kBlanks);
/// ASCII letters only.
std::string lower_case(std::string_view text);
/// Keeps empty pieces.
std::vector<std::string_view> split(std::string_view text, char separator);
/// The pieces between runs of separators.
std::vector<std::string_view> words(std::string_view text, std::string_view separators = kBlanks);

/// The whole text as a number, whatever the locale. NaN and infinities are numbers here.
std::optional<double> parse_number(std::string_view text);
std::optional<std::int64_t> parse_integer(std::string_view text);

/// A short piece of someone's file, in quotes, that is safe to print on a terminal.
std::string excerpt(std::string_view text);

}  // namespace tracta
