#include "dna/search/queries.hpp"

#include <fmt/format.h>

#include "dna/search/search.hpp"

namespace tracta::dna {
namespace {

constexpr std::size_t kMostGroupWords = std::size_t{1} << 22;
/// This keeps a launch short, and its counters within 32 bits.
constexpr u64 kMostGroupSeeds = u64{1} << 24;

/// Writes the bases in reverse order, each XORed with `flip`, after themselves.
void append_reversed(u64* words, u32 length, u64 flip) {
  const u32 count = kernels::words_for(length);
  const u32 shift = 2 * (32 * count - length);
  u64 current = reversed_bases(words[count - 1] ^ flip);
  for (u32 word = 0; word < count; ++word) {
    const u64 next = word + 1 < count ? reversed_bases(words[count - 2 - word] ^ flip) : 0;
    words[count + word] = current << shift | next >> 1 >> (63 - shift);
    current = next;
  }
}

}  // namespace

void Queries::pack(std::span<const std::string_view> letters) {
  plans_.allow(most_mismatches_);
  reads_.clear();
  used_words_ = 0;
  seeds_ = 0;
  for (const std::string_view read : letters) {
    reads_.push_back(pack_read(read));
    seeds_ += plans_.seeds_of(reads_.back().plan);
    if (used_words_ >= kMostGroupWords || seeds_ >= kMostGroupSeeds) return;
  }
}

[[gnu::flatten]] PackedRead Queries::pack_read(std::string_view letters) {
  if (letters.empty()) return {};
  if (letters.size() > kMaxReadBases) {
    throw Error(fmt::format("A read has {} bases, and the most that can be searched for is {}. Cut it up.",
                            letters.size(), kMaxReadBases));
  }
  const auto length = static_cast<u32>(letters.size());
  const std::size_t count = kernels::words_for(length);
  if (words_.size() <= used_words_ + 4 * count) words_.resize(2 * used_words_ + 4 * count + 1);
  u64* const words = words_.data() + used_words_;
  u32 unknown = 0;
  for (std::size_t word = 0; word < count; ++word) {
    const PackedWord packed = pack_word(letters, 32 * word);
    words[word] = packed.bases;
    words[2 * count + word] = packed.unknown;
    unknown += kernels::count_ones(packed.unknown);
  }
  if (unknown > plans_.mismatches() || unknown == length) return {};
  append_reversed(words, length, ~u64{0});
  if (unknown > 0) append_reversed(words + 2 * count, length, 0);
  const PackedRead read{static_cast<u32>(used_words_), length, plans_.plan_for(length),
                        unknown > 0 ? 1U : 0U};
  used_words_ += (unknown > 0 ? 4 : 2) * count;
  return read;
}

}  // namespace tracta::dna
