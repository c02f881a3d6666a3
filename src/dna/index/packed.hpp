// Bases at 2 bits each, as matching.cl lays them out, and the way from letters to them.
#pragma once

#include <bit>
#include <cstring>
#include <string_view>

#include "base/device/dialect.h"

namespace tracta::kernels {
#include "dna/index/matching.cl"
}

namespace tracta::dna {

static_assert(std::endian::native == std::endian::little, "index files are mapped as they are");

using kernels::PackedRead, kernels::PartShape, kernels::Piece, kernels::RankBlock, kernels::SeedPlan;
using kernels::u32, kernels::u64, kernels::u8;

/// An N is packed as A, and has the low bit of its place set in `unknown`. Unused places are 0 in both.
struct PackedWord {
  u64 bases = 0;
  u64 unknown = 0;
};

/// Fills the upper half of a word. It needs only the vectors that every 64-bit CPU has.
inline PackedWord pack_sixteen(const char* letters) {
  using Bytes [[gnu::vector_size(16)]] = u8;
  using Pairs [[gnu::vector_size(16)]] = std::uint16_t;
  using Quads [[gnu::vector_size(16)]] = u32;
  using Halves [[gnu::vector_size(16)]] = u64;
  const auto gather = [](Bytes codes) {
    const auto twos = std::bit_cast<Pairs>(codes);
    const auto fours = std::bit_cast<Quads>((twos << 2 | twos >> 8) & 0xF);
    const auto eights = std::bit_cast<Halves>((fours << 4 | fours >> 16) & 0xFF);
    const Halves halves = eights << 56 | eights >> 32 << 48;
    return halves[0] | halves[1] >> 16;
  };
  Bytes text;
  std::memcpy(&text, letters, sizeof text);
  const Bytes lower = text | 0x20;
  const auto known =
      std::bit_cast<Bytes>((lower == 'a') | (lower == 'c') | (lower == 'g') | ((lower | 1) == 'u'));
  // Bits 1 to 3 of A, C, G and T or U are 000, 001, 011 and 010: a Gray code.
  const auto pairs = std::bit_cast<Pairs>(text);
  const u64 bases = gather(std::bit_cast<Bytes>(pairs >> 1 ^ pairs >> 2) & known & 3);
  const auto halves = std::bit_cast<Halves>(known);
  return {bases, ~(halves[0] & halves[1]) == 0 ? 0 : gather(~known & 1)};
}

/// Up to 16 letters from `at` on, which is before the end.
inline PackedWord pack_half_word(std::string_view letters, std::size_t at) {
  const std::size_t left = letters.size() - at;
  if (left >= 16) return pack_sixteen(letters.data() + at);
  if (letters.size() >= 16) {
    const PackedWord last = pack_sixteen(letters.data() + letters.size() - 16);
    return {last.bases << (32 - 2 * left), last.unknown << (32 - 2 * left)};
  }
  char padded[] = "AAAAAAAAAAAAAAAA";
  letters.copy(padded, left, at);
  return pack_sixteen(padded);
}

/// Up to 32 letters from `at` on, which is before the end.
inline PackedWord pack_word(std::string_view letters, std::size_t at) {
  const PackedWord first = pack_half_word(letters, at);
  if (letters.size() - at <= 16) return first;
  const PackedWord second = pack_half_word(letters, at + 16);
  return {first.bases | second.bases >> 32, first.unknown | second.unknown >> 32};
}

inline u64 reversed_bases(u64 word) {
  word = __builtin_bswap64(word);
  word = (word >> 4 & 0x0F0F0F0F0F0F0F0F) | (word & 0x0F0F0F0F0F0F0F0F) << 4;
  return (word >> 2 & 0x3333333333333333) | (word & 0x3333333333333333) << 2;
}

}  // namespace tracta::dna
