#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracta {

inline constexpr std::string_view kBlanks = " \t\r\n\v\f";
/// Of UTF-8.
inline constexpr std::string_view kByteOrderMark = "\uFEFF";

std::string_view trimmed(std::string_view text, std::string_view drop = kBlanks);
std::string_view without_byte_order_mark(std::string_view text);
void replace_all(std::string& text, std::string_view old_text, std::string_view new_text);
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

/// 1234567 as "1,234,567".
std::string with_commas(std::uint64_t number);
/// Such as "1 contig" or "1,200 contigs".
std::string count_of(std::uint64_t count, std::string_view noun);

}  // namespace tracta
