#pragma once

#include <array>
#include <cstdint>

namespace tracta {

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): four random words that depend only on the key,
/// the index and the draw, so any thread, chunk or device can make any of them.
inline std::array<std::uint32_t, 4> random_words(std::uint64_t key, std::uint64_t index,
                                                 std::uint32_t draw = 0) {
  std::array<std::uint32_t, 4> words{static_cast<std::uint32_t>(index),
                                     static_cast<std::uint32_t>(index >> 32), draw, 0};
  auto key_low = static_cast<std::uint32_t>(key);
  auto key_high = static_cast<std::uint32_t>(key >> 32);
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
    words = {
        static_cast<std::uint32_t>(second >> 32) ^ words[1] ^ key_low, static_cast<std::uint32_t>(second),
        static_cast<std::uint32_t>(first >> 32) ^ words[3] ^ key_high, static_cast<std::uint32_t>(first)};
    key_low += 0x9E3779B9;
    key_high += 0xBB67AE85;
  }
  return words;
}

/// Uniform, strictly between 0 and 1, and exact in a float.
inline float unit_interval(std::uint32_t word) { return (static_cast<float>(word >> 9) + 0.5F) * 0x1p-23F; }

}  // namespace tracta
