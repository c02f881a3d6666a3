#pragma once

#include <cstdint>

#include "tracta/error.hpp"
#include "tracta/shard.hpp"

namespace tracta {

/// The items from `first` up to, but not including, `end`.
struct Share {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - first; }
};

/// Shares follow each other, and their sizes differ by at most 1. With more shards than items some are empty.
inline Share share_of(const Shard& shard, std::uint64_t items) {
  if (shard.index < 1 || shard.index > shard.count)
    throw UsageError("a shard is I of N, with I from 1 to N.");
  const auto start = [&](std::uint64_t part) {
    return items / shard.count * part + items % shard.count * part / shard.count;
  };
  return {start(shard.index - 1), start(shard.index)};
}

}  // namespace tracta
