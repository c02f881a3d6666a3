// The counting that an image's histogram and a capsule frame's descriptor share. The kernels' version of it
// is base/device/bin_counting.cl.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace tracta {

inline constexpr std::size_t kByteBins = 256;
using BinCounts = std::array<std::uint64_t, kByteBins>;

/// Counts how often each value of a byte occurs, exactly, however many there are. One a thread.
class BinCounter {
 public:
  /// Cheap enough to call for each row of a picture.
  void add(std::span<const std::uint8_t> bins);
  /// The counts since the last `take`.
  BinCounts take();

 private:
  static constexpr std::size_t kTables = 8;
  /// So that one bin of different tables does not share the low 12 bits of its address, by which a
  /// processor guesses that a load depends on a store.
  static constexpr std::size_t kPadding = 8;

  void add_within_room(std::span<const std::uint8_t> bins);
  void empty_tables();

  /// Neighbours go to different tables, so that in a run of one value no increment waits for the last.
  std::array<std::array<std::uint32_t, kByteBins + kPadding>, kTables> tables_{};
  std::uint32_t in_tables_ = 0;
  BinCounts totals_{};
};

}  // namespace tracta
