#include "dna/index/format.hpp"

#include <isa-l/crc.h>

#include <algorithm>
#include <utility>

#include "base/core/arithmetic.hpp"

namespace tracta::dna {

bool is_plausible(const IndexHeader& header) {
  const auto within = [](u64 value, u64 least, u64 most) { return value >= least && value <= most; };
  return header.kind <= 1 && within(header.contigs, 1, kMaxContigs) && within(header.runs, 1, kMaxRuns) &&
         header.name_bytes <= kMaxTextBases && header.extension_bytes <= kMaxTextBases &&
         within(header.text_bases, 1, kMaxTextBases) && within(header.part_bases, 1, kMaxPartBases) &&
         header.parts() <= kMaxParts && within(header.table_bits, 2, 30) &&
         (!header.is_fm() || header.table_bits % 2 == 0);
}

Layout layout_of(const IndexHeader& header) {
  u64 end = sizeof header;
  const auto section = [&](u64 bytes) { return std::exchange(end, (end + bytes + 63) / 64 * 64); };
  Layout layout{};
  layout.contigs = section(header.contigs * sizeof(ContigRecord));
  layout.runs = section(header.runs * sizeof(Run));
  layout.names = section(header.name_bytes);
  layout.text = section(text_words(header.text_bases) * sizeof(u64));

  const u64 most_rows = std::min(header.text_bases, header.part_bases + 2 * PART_MARGIN);
  for (u64 own_first = 0; own_first < header.text_bases; own_first += header.part_bases) {
    const u64 own_end = std::min(header.text_bases, own_first + header.part_bases);
    const u64 first = own_first - std::min<u64>(own_first, PART_MARGIN);
    const u64 rows = std::min(header.text_bases, own_end + PART_MARGIN) - first;
    PartLayout part{.shape = {.first = first,
                              .own_first = own_first,
                              .own_end = own_end,
                              .text_bases = header.text_bases,
                              .rows = static_cast<u32>(rows),
                              .table_bits = static_cast<u32>(header.table_bits),
                              .position_bits = static_cast<u32>(std::bit_width(most_rows))}};
    part.rows =
        section(header.is_fm() ? (rows / RANK_BLOCK_ROWS + 1) * sizeof(RankBlock) : rows * sizeof(u32));
    part.samples = section(header.is_fm() ? (rows / ROWS_PER_SAMPLE + 1) * sizeof(u32) : 0);
    part.table = section((part.table_slots() + 1) * sizeof(u32));
    layout.parts.push_back(part);
  }
  layout.extension = section(header.extension_bytes);
  layout.checksums = end;
  layout.file_bytes = end + divided_upwards(end, kCheckedBytes) * sizeof(u32);
  return layout;
}

u32 checksum(std::span<const std::byte> bytes) {
  // ISA-L only reads them.
  auto* const data = const_cast<unsigned char*>(reinterpret_cast<const unsigned char*>(bytes.data()));
  return ~crc32_iscsi(data, static_cast<int>(bytes.size()), ~0U);
}

}  // namespace tracta::dna
