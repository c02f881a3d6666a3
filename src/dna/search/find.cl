// The search of one part of an index. `find_hits` gives each seed a thread, which judges the seed's rows if
// they are few, and otherwise lists them as a range. `judge_ranges` then gives each of those rows a thread.
// Both append their hits to one list. A counter goes on past the end of its list, which tells the host.
#include "base/device/dialect.h"
#include "dna/index/matching.cl"

/// A seed's own thread judges up to so many rows.
#define ROWS_IN_PLACE 8U
#define HIT_COUNTER 0
#define RANGE_COUNTER 1

RECORD(FindSettings) {
  PartShape part;
  u32 is_fm;
  /// A part's rows may be too large for one buffer, so they lie in four slabs of so many words.
  u32 slab_words;
  /// Among those words.
  u32 first_sample;
  u32 mismatches;
  u32 strands;
  /// Among which the seeds of one query are shared.
  u32 threads_per_query;
  u32 threads;
  /// Of each of the two lists.
  u32 capacity;
  /// For `judge_ranges`.
  u32 ranges;
  u32 unused;
};

RECORD(FoundHit) {
  u64 start;
  u32 query;
  u32 mismatches;
};

RECORD(RowRange) {
  u32 first;
  /// How many there are. For `judge_ranges`, how many there are with those of all earlier ranges.
  u32 rows;
  u32 query;
  /// The piece's number, plus MOST_PIECES for each substitution that the seed made in it.
  u32 origin;
};

/// What both kernels are given.
RECORD(FindJob) {
  GLOBAL const u64* text;
  GLOBAL const u32 *slab0, *slab1, *slab2, *slab3;
  GLOBAL const u64* words;
  GLOBAL const PackedRead* reads;
  GLOBAL const SeedPlan* plans;
  GLOBAL u32* counters;
  GLOBAL FoundHit* hits;
  FindSettings settings;
};

/// Rows whose suffixes start `skipped` bases into a piece.
RECORD(Rows) {
  u32 first;
  u32 end;
  u32 skipped;
};

FUNCTION GLOBAL const u32* slab_word(FindJob job, u32 index) {
  const u32 size = job.settings.slab_words;
  if (index < size) return job.slab0 + index;
  index -= size;
  if (index < size) return job.slab1 + index;
  index -= size;
  return index < size ? job.slab2 + index : job.slab3 + (index - size);
}

FUNCTION GLOBAL const RankBlock* rank_block(FindJob job, u32 row) {
  return (GLOBAL const RankBlock*)slab_word(job, row / RANK_BLOCK_ROWS * 16);
}

/// The row's suffix starts at base `at` of the query. The walk to a sample reads the bases before that, and
/// gives NO_PLACE once more than `spare` of them differ.
FUNCTION u64 position_of_row(FindJob job, u32 row, GLOBAL const u64* bases, u32 at, u32 spare) {
  const PartShape part = job.settings.part;
  if (job.settings.is_fm == 0) return *slab_word(job, row) & position_mask(part);
  u32 wrong = 0;
  NO_UNROLL
  for (u32 steps = 0; steps < LONGEST_WALK; ++steps) {
    if (row == part.first_base_row) return steps;
    const u32 group = row / ROWS_PER_SAMPLE;
    if (row == sampled_row(group)) return (u64)*slab_word(job, job.settings.first_sample + group) + steps;
    GLOBAL const RankBlock* const block = rank_block(job, row);
    const u32 base = base_before(block, row);
    if (steps < at && base != base_at(bases, at - 1 - steps)) ++wrong;
    if (wrong > spare) break;
    row = step_back(block, part, row, base);
  }
  return NO_PLACE;
}

/// `origin` is as in a RowRange.
FUNCTION void judge_row(FindJob job, u32 query, u32 origin, u32 row, u32 skipped) {
  const PackedRead read = job.reads[query / 2];
  GLOBAL const SeedPlan* const plan = job.plans + read.plan;
  const u32 piece = origin % MOST_PIECES;
  const u64 position =
      position_of_row(job, row, job.words + query_word(read, query), plan->piece[piece].start + skipped,
                      job.settings.mismatches - origin / MOST_PIECES);
  if (position == NO_PLACE || position < skipped) return;
  const u64 start = read_start(job.settings.part, position - skipped, plan->piece[piece].start, read.length);
  if (start == NO_PLACE) return;
  const u32 mismatches = judge(job.text, start, job.words, read, query, plan, piece, job.settings.mismatches);
  if (mismatches == NOT_A_HIT) return;
  const u32 place = fetch_and_add(job.counters + HIT_COUNTER, 1U);
  if (place >= job.settings.capacity) return;
  job.hits[place].start = start;
  job.hits[place].query = query;
  job.hits[place].mismatches = mismatches;
}

/// `key` is the first `bases` of a seed.
FUNCTION Rows rows_in_table(GLOBAL const u32* table, PartShape part, u64 key, u32 bases) {
  Rows rows;
  rows.end = min(table[table_slot(part, key | ~leading(bases)) + 1], part.rows);
  rows.first = min(table[table_slot(part, key)], rows.end);
  rows.skipped = 0;
  return rows;
}

/// The first of these rows whose entry is at least `least`.
FUNCTION u32 first_entry_from(FindJob job, u32 first, u32 end, u64 least) {
  while (first < end) {
    const u32 middle = first + (end - first) / 2;
    const bool is_before = *slab_word(job, middle) < least;
    first = is_before ? middle + 1 : first;
    end = is_before ? end : middle;
  }
  return first;
}

/// The first of these rows whose suffix compares with the piece as at least `least`.
FUNCTION u32 first_suffix_from(FindJob job, u32 first, u32 end, GLOBAL const u64* bases, Piece piece,
                               int least) {
  while (first < end) {
    const u32 middle = first + (end - first) / 2;
    const u32 position = *slab_word(job, middle) & position_mask(job.settings.part);
    const bool is_before =
        compare_suffix(job.text, job.settings.part, position, bases, piece.start, piece.length) < least;
    first = is_before ? middle + 1 : first;
    end = is_before ? end : middle;
  }
  return first;
}

FUNCTION Rows search_suffix_array(FindJob job, GLOBAL const u32* table, GLOBAL const u64* bases, Piece piece,
                                  u64 variant) {
  const PartShape part = job.settings.part;
  const u64 key = (window(bases, piece.start) & leading(piece.length)) ^ variant;
  Rows rows = rows_in_table(table, part, key, piece.length);
  if (2 * piece.length > part.table_bits) {
    const u32 highest = tag_of(part, key | ~leading(piece.length)) | position_mask(part);
    rows.first = first_entry_from(job, rows.first, rows.end, tag_of(part, key));
    rows.end = first_entry_from(job, rows.first, rows.end, (u64)highest + 1);
  }
  if (piece.length > resolved_bases(part) && rows.end - rows.first > ROWS_IN_PLACE) {
    rows.first = first_suffix_from(job, rows.first, rows.end, bases, piece, 0);
    rows.end = first_suffix_from(job, rows.first, rows.end, bases, piece, 1);
  }
  return rows;
}

FUNCTION Rows search_fm(FindJob job, GLOBAL const u32* table, GLOBAL const u64* bases, Piece piece,
                        u64 variant) {
  const PartShape part = job.settings.part;
  const u32 in_table = min(piece.length, part.table_bits / 2);
  u32 left = piece.length - in_table;
  // Only a piece of up to 32 bases has variants that are not 0.
  const u64 key = (window(bases, piece.start + left) ^ variant << (2 * left % 64)) & leading(in_table);
  Rows rows = rows_in_table(table, part, key, in_table);
  // A false row seldom lasts three more steps, which cost less than locating it.
  u32 steps_alone = 0;
  while (left > 0 && rows.first < rows.end && (piece.errors > 0 || steps_alone < 3)) {
    --left;
    const u32 base = base_at(bases, piece.start + left) ^ ((u32)(variant >> (62 - 2 * left % 64)) & 3);
    rows.first = step_back(rank_block(job, rows.first), part, rows.first, base);
    rows.end = max(rows.first, step_back(rank_block(job, rows.end), part, rows.end, base));
    steps_alone = rows.end - rows.first == 1 ? steps_alone + 1 : 0;
  }
  rows.skipped = left;
  return rows;
}

KERNEL find_hits(GLOBAL const u64* text, GLOBAL const u32* slab0, GLOBAL const u32* slab1,
                 GLOBAL const u32* slab2, GLOBAL const u32* slab3, GLOBAL const u64* words,
                 GLOBAL const PackedRead* reads, GLOBAL const SeedPlan* plans, GLOBAL u32* counters,
                 GLOBAL FoundHit* hits, FindSettings settings, GLOBAL RowRange* ranges,
                 GLOBAL const u32* table, GLOBAL const u64* variants) {
  if (thread_index() >= settings.threads) return;
  const FindJob job = {text, slab0, slab1, slab2, slab3, words, reads, plans, counters, hits, settings};
  const u32 query = thread_index() / settings.threads_per_query * (3 - settings.strands);
  const PackedRead read = reads[query / 2];
  GLOBAL const u64* const bases = words + query_word(read, query);
  // Counts through the variants of one piece after another.
  u32 seed = thread_index() % settings.threads_per_query;
  u32 number = 0;
  while (number < plans[read.plan].pieces) {
    const Piece piece = plans[read.plan].piece[number];
    if (seed >= piece.variants) {
      seed -= piece.variants;
      ++number;
      continue;
    }
    const u64 variant = variants[piece.first_variant + seed];
    seed += settings.threads_per_query;
    const u32 origin = number + MOST_PIECES * count_ones(differing(variant));
    const Rows rows = settings.is_fm != 0 ? search_fm(job, table, bases, piece, variant)
                                          : search_suffix_array(job, table, bases, piece, variant);
    if (rows.end - rows.first <= ROWS_IN_PLACE) {
      NO_UNROLL
      for (u32 row = rows.first; row < rows.end; ++row) judge_row(job, query, origin, row, rows.skipped);
      continue;
    }
    const u32 place = fetch_and_add(counters + RANGE_COUNTER, 1U);
    if (place >= settings.capacity) continue;
    ranges[place].first = rows.first;
    ranges[place].rows = rows.end - rows.first;
    ranges[place].query = query;
    ranges[place].origin = origin;
  }
}

KERNEL judge_ranges(GLOBAL const u64* text, GLOBAL const u32* slab0, GLOBAL const u32* slab1,
                    GLOBAL const u32* slab2, GLOBAL const u32* slab3, GLOBAL const u64* words,
                    GLOBAL const PackedRead* reads, GLOBAL const SeedPlan* plans, GLOBAL u32* counters,
                    GLOBAL FoundHit* hits, FindSettings settings, GLOBAL const RowRange* ranges) {
  if (thread_index() >= settings.threads) return;
  const FindJob job = {text, slab0, slab1, slab2, slab3, words, reads, plans, counters, hits, settings};
  u32 own = 0;
  for (u32 left = settings.ranges; left > 1; left -= left / 2)
    own += ranges[own + left / 2 - 1].rows <= thread_index() ? left / 2 : 0;
  const u32 earlier = own > 0 ? ranges[own - 1].rows : 0;
  judge_row(job, ranges[own].query, ranges[own].origin, ranges[own].first + (thread_index() - earlier), 0);
}
