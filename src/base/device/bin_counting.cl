// A group's count of 256 bins, for the histogram and for the capsule descriptor:
//
//   GROUP_SHARED u32 tables[BIN_TABLE_WORDS];
//   clear_bins(tables);
//   ... count_bin(tables, bin) ...
//   group_barrier();
//   for (u32 bin = thread_in_group(); bin < BYTE_BINS; bin += GROUP_SIZE) ... bin_total(tables, bin) ...
#pragma once

#include "base/device/dialect.h"

#define BYTE_BINS 256
/// A sub-histogram for each lane of a warp, which lies wholly in that lane's bank of shared memory. So no two
/// lanes ever wait for each other, and a picture of one level costs what noise does.
#define BIN_TABLES 32
#define BIN_TABLE_WORDS (BYTE_BINS * BIN_TABLES)

/// Every thread of the group must call it. It ends in a barrier.
FUNCTION void clear_bins(IN_GROUP u32* tables) {
  UNROLL_BY_8
  for (u32 word = thread_in_group(); word < BIN_TABLE_WORDS; word += GROUP_SIZE) tables[word] = 0;
  group_barrier();
}

FUNCTION void count_bin(IN_GROUP u32* tables, u32 bin) {
  fetch_and_add(&tables[bin * BIN_TABLES + thread_in_group() % BIN_TABLES], 1U);
}

/// Each thread starts at its own bank.
FUNCTION u32 bin_total(IN_GROUP const u32* tables, u32 bin) {
  u32 total = 0;
  UNROLL_BY_8
  for (u32 i = 0; i < BIN_TABLES; ++i)
    total += tables[bin * BIN_TABLES + (thread_in_group() + i) % BIN_TABLES];
  return total;
}
