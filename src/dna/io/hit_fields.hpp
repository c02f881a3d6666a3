// Pieces of a record. Each function writes at `out`, where there must be room, and returns where it ended.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace tracta::dna {

/// Enough for all of a record's numbers, tags and tabs.
inline constexpr std::size_t kSmallFieldsBytes = 256;

inline char* put_text(char* out, std::string_view text) {
  std::memcpy(out, text.data(), text.size());
  return out + text.size();
}

inline char* put_decimal(char* out, std::uint64_t number) {
  if (number >= 10) return std::to_chars(out, out + 20, number).ptr;
  *out = static_cast<char>('0' + number);
  return out + 1;
}

/// A byte that `is_allowed(byte, is_first)` refuses becomes % and two hexadecimal digits. No name becomes *.
template <class Predicate>
std::string escaped_name(std::string_view name, Predicate is_allowed) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string escaped;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    if (is_allowed(byte, escaped.empty())) {
      escaped += letter;
    } else {
      escaped += {'%', kDigits[byte >> 4], kDigits[byte & 15]};
    }
  }
  return name.empty() ? "*" : escaped;
}

}  // namespace tracta::dna
