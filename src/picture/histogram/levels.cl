// Counts the bytes of a plane of levels.
#include "base/device/bin_counting.cl"

/// Words that a thread loads before it counts any, which keeps enough loads in flight to fill the memory bus.
#define LEVEL_WORDS_AT_ONCE 8
/// As many as fit beside each other in the shared memory of one multiprocessor of an H100.
#define LEVEL_GROUPS_IN_2048_THREADS 6

FUNCTION void count_word(IN_GROUP u32* tables, u64 word) {
  const u32 low = (u32)word;
  const u32 high = (u32)(word >> 32);
  UNROLL
  for (u32 shift = 0; shift < 32; shift += 8) {
    count_bin(tables, (low >> shift) & 255U);
    count_bin(tables, (high >> shift) & 255U);
  }
}

/// Adds to the 256 counts from `counts[first_count]` on. `threads` is the size of the launch, in whole
/// groups.
KERNEL count_levels(GLOBAL const u64* RESTRICT words, u32 word_count, u32 threads, GLOBAL u32* counts,
                    u32 first_count) {
  GROUP_SHARED u32 tables[BIN_TABLE_WORDS];
  clear_bins(tables);
  u32 next = thread_index();
  for (; next + (LEVEL_WORDS_AT_ONCE - 1) * threads < word_count; next += LEVEL_WORDS_AT_ONCE * threads) {
    u64 loaded[LEVEL_WORDS_AT_ONCE];
    UNROLL
    for (u32 i = 0; i < LEVEL_WORDS_AT_ONCE; ++i) loaded[i] = words[next + i * threads];
    UNROLL
    for (u32 i = 0; i < LEVEL_WORDS_AT_ONCE; ++i) count_word(tables, loaded[i]);
  }
  for (; next < word_count; next += threads) count_word(tables, words[next]);
  group_barrier();
  for (u32 bin = thread_in_group(); bin < BYTE_BINS; bin += GROUP_SIZE) {
    const u32 total = bin_total(tables, bin);
    if (total > 0) fetch_and_add(&counts[first_count + bin], total);
  }
}
