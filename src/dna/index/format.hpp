// The index file, version 1. docs/dna-index.md describes it. Every later release must read it.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/core/arithmetic.hpp"
#include "dna/index/packed.hpp"
#include "tracta/dna.hpp"

namespace tracta::dna {

inline constexpr std::array<char, 8> kIndexMagic{'\x89', 'T', 'R', 'D', 'N', 'A', '\r', '\n'};
inline constexpr u32 kFormatVersion = 1;

inline constexpr u64 kMaxTextBases = u64{1} << 40;
inline constexpr u64 kMaxContigs = (u64{1} << 31) - 1;
inline constexpr u64 kMaxRuns = (u64{1} << 32) - 1;
inline constexpr u64 kMaxParts = 4096;
/// With its margins, a part then has at most 2^32 - 1 rows.
inline constexpr u64 kMaxPartBases = (u64{1} << 32) - 1 - 2 * PART_MARGIN;

/// Each so many bytes of the file have a checksum of their own.
inline constexpr u64 kCheckedBytes = u64{1} << 16;
/// Words of zeros after the text, so that a window may start anywhere in it.
inline constexpr u64 kTextPadding = 2;

struct IndexHeader {
  std::array<char, 8> magic = kIndexMagic;
  u32 version = kFormatVersion;
  /// 0 for a suffix array, 1 for an FM-index.
  u32 kind = 0;
  u64 file_bytes = 0;
  u64 contigs = 0;
  u64 runs = 0;
  u64 name_bytes = 0;
  /// The text is every A, C, G and T of the reference, end to end.
  u64 text_bases = 0;
  /// Each part but the last owns so many of them.
  u64 part_bases = 0;
  u64 table_bits = 0;
  /// Of a section that later releases may fill with what a reader can do without.
  u64 extension_bytes = 0;
  std::array<u64, 6> reserved{};

  bool is_fm() const { return kind == 1; }
  u64 parts() const { return divided_upwards(text_bases, part_bases); }
};
static_assert(sizeof(IndexHeader) == 128 && sizeof(RankBlock) == 64);

struct ContigRecord {
  u64 length;
  /// Among the names, which lie end to end.
  u64 name_end;
};

/// A stretch of one contig that has no N. It ends where the next starts in the text. All else is N.
struct Run {
  u64 text_start;
  u64 contig;
  u64 position;
};

/// Offsets in the file, each a multiple of 64.
struct PartLayout {
  /// Without `first_base_row`, which is the number after the table.
  PartShape shape;
  /// The entries of the suffix array, or the rank blocks.
  u64 rows;
  /// Empty for a suffix array.
  u64 samples;
  u64 table;

  u64 table_slots() const { return (u64{1} << shape.table_bits) + 1; }
};

struct Layout {
  u64 contigs, runs, names, text;
  std::vector<PartLayout> parts;
  u64 extension, checksums, file_bytes;
};

inline u64 text_words(u64 bases) { return (bases + 31) / 32 + kTextPadding; }

/// Whether the header's numbers are within the limits, so that `layout_of` can take them.
bool is_plausible(const IndexHeader& header);

/// Every size in the file follows from the header.
Layout layout_of(const IndexHeader& header);

/// CRC-32C.
u32 checksum(std::span<const std::byte> bytes);

}  // namespace tracta::dna
