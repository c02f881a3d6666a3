// Numbers as files store them, at any alignment and in either byte order.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace tracta {

static_assert(std::endian::native == std::endian::little);

template <class Number>
Number byte_swapped(Number value) {
  if constexpr (sizeof(Number) == 8) {
    return std::bit_cast<Number>(__builtin_bswap64(std::bit_cast<std::uint64_t>(value)));
  } else if constexpr (sizeof(Number) == 4) {
    return std::bit_cast<Number>(__builtin_bswap32(std::bit_cast<std::uint32_t>(value)));
  } else if constexpr (sizeof(Number) == 2) {
    return std::bit_cast<Number>(__builtin_bswap16(std::bit_cast<std::uint16_t>(value)));
  } else {
    return value;
  }
}

template <class Number>
Number load_number(const char* bytes, bool big_endian = false) {
  Number value;
  std::memcpy(&value, bytes, sizeof value);
  return big_endian ? byte_swapped(value) : value;
}

template <class Number>
void store_number(char* bytes, Number value, bool big_endian = false) {
  if (big_endian) value = byte_swapped(value);
  std::memcpy(bytes, &value, sizeof value);
}

template <class Number>
void append_number(std::string& bytes, Number value, bool big_endian = false) {
  std::array<char, sizeof value> stored;
  store_number(stored.data(), value, big_endian);
  bytes.append(stored.data(), stored.size());
}

template <class Item>
std::string_view as_text(std::span<const Item> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

inline std::span<const std::byte> as_byte_span(std::string_view text) {
  return std::as_bytes(std::span(text));
}

}  // namespace tracta
