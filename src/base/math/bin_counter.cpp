#include "base/math/bin_counter.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

namespace tracta {

void BinCounter::add(std::span<const std::uint8_t> bins) {
  while (!bins.empty()) {
    const std::size_t room = std::numeric_limits<std::uint32_t>::max() - in_tables_;
    const std::size_t count = std::min(room, bins.size());
    add_within_room(bins.first(count));
    bins = bins.subspan(count);
    if (count == room) empty_tables();
  }
}

BinCounts BinCounter::take() {
  empty_tables();
  return std::exchange(totals_, {});
}

void BinCounter::add_within_room(std::span<const std::uint8_t> bins) {
  constexpr std::size_t kBlock = 32;
  constexpr std::uint64_t kEveryByte = 0x0101'0101'0101'0101;
  in_tables_ += static_cast<std::uint32_t>(bins.size());
  const std::uint8_t* next = bins.data();
  for (std::size_t blocks = bins.size() / kBlock; blocks > 0; --blocks, next += kBlock) {
    std::array<std::uint64_t, kBlock / 8> words;
    std::memcpy(words.data(), next, kBlock);
    const std::uint64_t flat = next[0] * kEveryByte;
    if (words[0] == flat && words[1] == flat && words[2] == flat && words[3] == flat) {
      tables_[blocks % kTables][next[0]] += kBlock;
      continue;
    }
#pragma GCC unroll 32
    for (std::size_t i = 0; i < kBlock; ++i) ++tables_[i % kTables][next[i]];
  }
  for (std::size_t i = 0; i < bins.size() % kBlock; ++i) ++tables_[i % kTables][next[i]];
}

void BinCounter::empty_tables() {
  std::array<std::uint32_t, kByteBins> sums{};
  for (const auto& table : tables_) {
    for (std::size_t bin = 0; bin < kByteBins; ++bin) sums[bin] += table[bin];
  }
  for (std::size_t bin = 0; bin < kByteBins; ++bin) totals_[bin] += sums[bin];
  tables_ = {};
  in_tables_ = 0;
}

}  // namespace tracta
