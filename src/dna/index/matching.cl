// What the CPU's search and the kernels have in common. Bases are 2 bits (A, C, G, T from 0 to 3), 32 to a
// word, with the first in the highest bits, so that words compare as their bases do.
#pragma once

#include "base/device/dialect.h"

/// The low bit of each base.
#define EACH_BASE 0x5555555555555555UL
#define NO_PLACE 0xFFFFFFFFFFFFFFFFUL
#define NOT_A_HIT 0xFFFFFFFFU
#define MOST_PIECES 4

// These three are part of the file format.
/// A part also sorts this many bases on either side of its own, and no search looks deeper into it.
#define PART_MARGIN 256U
#define RANK_BLOCK_ROWS 192U
#define ROWS_PER_SAMPLE 12U

/// The chance that a sound index needs more steps to a sampled row is (11/12)^4096.
#define LONGEST_WALK 4096

/// A stretch of a read that is looked up with at most `errors` substitutions.
RECORD(Piece) {
  u32 start;
  u32 length;
  u32 errors;
  /// Its words in the list of substitutions. Each, XORed into the piece, gives one seed.
  u32 first_variant;
  u32 variants;
};

/// The pieces do not overlap, and their `errors + 1` add up to more than the mismatches allowed. So every
/// hit has a piece with no more than its errors. The first such piece owns the hit.
RECORD(SeedPlan) {
  u32 pieces;
  Piece piece[MOST_PIECES];
};

/// Its words are the read and its reverse complement; then, if it has any N, a mask of them for each.
/// A query is twice the read's number, plus 1 for the reverse complement.
RECORD(PackedRead) {
  u32 first_word;
  /// 0 for a read that can have no hit.
  u32 length;
  u32 plan;
  u32 has_unknown;
};

/// A part sorts the suffixes of `rows` bases of the text, from `first` on. It answers for the pieces that
/// start from `own_first` to before `own_end`.
RECORD(PartShape) {
  u64 first;
  u64 own_first;
  u64 own_end;
  u64 text_bases;
  u32 rows;
  u32 table_bits;
  /// Of an entry of the suffix array. The rest is its tag: the bits of the suffix after the table's.
  u32 position_bits;
  /// FM-index: the row of the part's first base, before which there is none. It is stored as an A.
  u32 first_base_row;
};

/// One cache line of the FM-index: the bases that come before the suffixes of 192 rows, as two bit planes.
RECORD(RankBlock) {
  /// For each base, the row to which the block's first such base leads.
  u32 next_row[4];
  u64 low[3];
  u64 high[3];
};

FUNCTION u32 words_for(u32 bases) { return (bases + 31) / 32; }

/// Ones over the first `bases` of a word, which is at least 1.
FUNCTION u64 leading(u32 bases) { return bases >= 32 ? ~(u64)0 : ~(~(u64)0 >> (2 * bases)); }

/// The 32 bases from `at` on. It always reads two words.
FUNCTION u64 window(GLOBAL const u64* words, u64 at) {
  const u32 shift = 2 * (u32)(at % 32);
  return words[at / 32] << shift | words[at / 32 + 1] >> 1 >> (63 - shift);
}

FUNCTION u32 base_at(GLOBAL const u64* words, u64 at) {
  return (u32)(words[at / 32] >> (62 - 2 * (at % 32))) & 3;
}

/// The low bit of each base that is not 0.
FUNCTION u64 differing(u64 bits) { return (bits | bits >> 1) & EACH_BASE; }

FUNCTION u32 query_word(PackedRead read, u32 query) {
  return read.first_word + (query & 1) * words_for(read.length);
}

/// Where in the text the read starts, if its piece starts at `position` of the part.
FUNCTION u64 read_start(PartShape part, u64 position, u32 piece_start, u32 read_length) {
  const u64 at = part.first + position;
  const bool fits = at >= part.own_first && at < part.own_end && at >= piece_start &&
                    at - piece_start + read_length <= part.text_bases;
  return fits ? at - piece_start : NO_PLACE;
}

FUNCTION u32 errors_in_piece(GLOBAL const u64* text, u64 start, GLOBAL const u64* bases, Piece piece) {
  u32 errors = 0;
  for (u32 done = 0; done < piece.length; done += 32) {
    const u64 bits = window(text, start + piece.start + done) ^ window(bases, piece.start + done);
    errors += count_ones(differing(bits) & leading(piece.length - done));
  }
  return errors;
}

/// The mismatches of a query at `start` of the text, or NOT_A_HIT if they are too many or another piece owns
/// the hit. Seeds take an N for whichever base it was packed as, so ownership does too.
FUNCTION u32 judge(GLOBAL const u64* text, u64 start, GLOBAL const u64* words, PackedRead read, u32 query,
                   GLOBAL const SeedPlan* plan, u32 piece, u32 most_mismatches) {
  GLOBAL const u64* const bases = words + query_word(read, query);
  const u32 count = words_for(read.length);
  u32 mismatches = 0;
  for (u32 word = 0; word < count; ++word) {
    u64 wrong = differing(window(text, start + 32 * (u64)word) ^ bases[word]);
    if (read.has_unknown != 0) wrong |= bases[2 * count + word];
    mismatches += count_ones(wrong & leading(read.length - 32 * word));
    if (mismatches > most_mismatches) return NOT_A_HIT;
  }
  if (mismatches == 0) return piece == 0 ? 0 : NOT_A_HIT;
  for (u32 other = 0; other <= piece; ++other) {
    if (errors_in_piece(text, start, bases, plan->piece[other]) <= plan->piece[other].errors)
      return other == piece ? mismatches : NOT_A_HIT;
  }
  return NOT_A_HIT;
}

FUNCTION u32 table_slot(PartShape part, u64 key) { return (u32)(key >> (64 - part.table_bits)); }

FUNCTION u32 position_mask(PartShape part) { return 0xFFFFFFFFU >> (32 - part.position_bits); }

/// The lowest entry of the suffix array whose suffix could start with these 32 bases.
FUNCTION u32 tag_of(PartShape part, u64 key) {
  return (u32)(key << part.table_bits >> 32) & ~position_mask(part);
}

/// How many bases of a seed the table and the tags tell apart.
FUNCTION u32 resolved_bases(PartShape part) { return (part.table_bits + 32 - part.position_bits) / 2; }

/// Below, at or above 0 as a suffix sorts before, with or after a piece. Past its end a part reads as A.
FUNCTION int compare_suffix(GLOBAL const u64* text, PartShape part, u32 position, GLOBAL const u64* bases,
                            u32 piece_start, u32 piece_length) {
  const u32 left = position < part.rows ? part.rows - position : 0;
  for (u32 done = 0; done < piece_length; done += 32) {
    const u64 wanted = leading(piece_length - done);
    const u64 ours = window(bases, piece_start + done) & wanted;
    const u64 theirs =
        done < left ? window(text, part.first + position + done) & leading(left - done) & wanted : 0;
    if (ours != theirs) return theirs < ours ? -1 : 1;
  }
  return 0;
}

/// The one row of each twelve whose position is stored. With a fixed stride, a reference that holds two
/// copies of a sequence would have all the samples in one of them.
FUNCTION u32 sampled_row(u32 group) {
  u32 mixed = group * 0x9E3779B1U;
  mixed = (mixed ^ mixed >> 15) * 0x85EBCA6BU;
  return group * ROWS_PER_SAMPLE + ((mixed >> 16) * ROWS_PER_SAMPLE >> 16);
}

FUNCTION u32 base_before(GLOBAL const RankBlock* block, u32 row) {
  const u32 word = row % RANK_BLOCK_ROWS / 64;
  return (u32)(block->low[word] >> row % 64 & 1) | (u32)(block->high[word] >> row % 64 & 1) << 1;
}

/// The first row whose suffix is `base` and then that of `row` or a later one. `block` is that of `row`.
FUNCTION u32 step_back(GLOBAL const RankBlock* block, PartShape part, u32 row, u32 base) {
  const u64 flip_low = (u64)(base & 1) - 1;
  const u64 flip_high = (u64)(base >> 1) - 1;
  const u32 word = row % RANK_BLOCK_ROWS / 64;
  const u32 in_first = count_ones((block->low[0] ^ flip_low) & (block->high[0] ^ flip_high));
  const u32 in_second = count_ones((block->low[1] ^ flip_low) & (block->high[1] ^ flip_high));
  const u64 in_own = (block->low[word] ^ flip_low) & (block->high[word] ^ flip_high);
  const u32 next = block->next_row[base] + in_first * ((word + 1) / 2) + in_second * (word / 2) +
                   count_ones(in_own & (((u64)1 << row % 64) - 1)) -
                   ((u32)(base == 0) & (u32)(row > part.first_base_row));
  return min(next, part.rows);
}
