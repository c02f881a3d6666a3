// Rows past 2^31 and positions past 2^32, without building such an index: a small
// index is moved to the very end of a huge one, whose other pages are never touched.
#include <sys/mman.h>

#include <set>

#include "dna/genomes.hpp"

namespace tracta::testing {
namespace {

class SparseIndex {
 public:
  explicit SparseIndex(dna::IndexHeader header) : layout(dna::layout_of(header)) {
    const std::size_t size = header.file_bytes = layout.file_bytes;
    void* const pages =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    bytes_.reset(static_cast<std::byte*>(pages), [size](std::byte* start) { munmap(start, size); });
    put(0, std::vector{header});
  }

  template <class T>
  void put(std::uint64_t offset, const std::vector<T>& values) {
    const std::size_t size = values.size() * sizeof(T);
    std::memcpy(bytes_.get() + offset, values.data(), size);
    for (auto block = offset / dna::kCheckedBytes; block * dna::kCheckedBytes < offset + size; ++block)
      written_blocks_.insert(block);
  }

  DnaIndex open() {
    std::vector sums((layout.file_bytes - layout.checksums) / 4,
                     dna::checksum(std::vector<std::byte>(dna::kCheckedBytes)));
    for (const std::uint64_t block : written_blocks_) {
      const std::uint64_t first = block * dna::kCheckedBytes;
      sums[block] =
          dna::checksum({bytes_.get() + first, std::min(dna::kCheckedBytes, layout.checksums - first)});
    }
    put(layout.checksums, sums);
    return {bytes_, layout.file_bytes, "sparse"};
  }

  const dna::Layout layout;

 private:
  std::shared_ptr<std::byte> bytes_;
  std::set<std::uint64_t> written_blocks_;
};

template <class T>
std::vector<T> values_in(const std::string& file, std::uint64_t offset, std::size_t count) {
  std::vector<T> values(count);
  std::memcpy(values.data(), file.data() + offset, count * sizeof(T));
  return values;
}

dna::IndexHeader header_of(const std::string& file) {
  return values_in<dna::IndexHeader>(file, 0, 1).front();
}

std::vector<std::uint32_t> suffix_positions(const std::string& genome) {
  const std::string file = index_bytes({genome}, DnaIndexKind::suffix_array);
  const dna::PartLayout part = dna::layout_of(header_of(file)).parts.front();
  auto positions = values_in<std::uint32_t>(file, part.rows, genome.size());
  for (std::uint32_t& position : positions) position &= kernels::position_mask(part.shape);
  return positions;
}

/// The genome is the last bases and the last rows of the second of two parts. It fills whole rank blocks.
DnaIndex index_ending_with(const std::string& genome, DnaIndexKind kind) {
  constexpr std::uint64_t kRows = std::uint64_t{RANK_BLOCK_ROWS} * 22'000'000;
  const std::string small = index_bytes({genome}, kind);
  dna::IndexHeader header = header_of(small);
  const dna::Layout from = dna::layout_of(header);
  header.part_bases = kRows;
  header.text_bases = 2 * kRows - PART_MARGIN;
  SparseIndex large(header);
  const dna::PartLayout& part = large.layout.parts.back();
  const auto shift = static_cast<std::uint32_t>(kRows - genome.size());
  const auto shifted = [&](std::vector<std::uint32_t> numbers) {
    for (std::uint32_t& number : numbers) number += shift;
    return numbers;
  };

  large.put(large.layout.contigs, std::vector{dna::ContigRecord{header.text_bases, header.name_bytes}});
  large.put(large.layout.text + (header.text_bases - genome.size()) / 4,
            values_in<char>(small, from.text, genome.size() / 4));
  large.put(part.table,
            shifted(values_in<std::uint32_t>(small, from.parts[0].table, part.table_slots() + 1)));
  const std::vector<std::uint32_t> positions = shifted(suffix_positions(genome));
  if (kind == DnaIndexKind::suffix_array) {
    large.put(part.rows + std::uint64_t{4} * shift, positions);
    return large.open();
  }
  auto blocks = values_in<dna::RankBlock>(small, from.parts[0].rows, genome.size() / RANK_BLOCK_ROWS + 1);
  for (dna::RankBlock& block : blocks) {
    for (std::uint32_t& row : block.next_row) row += shift;
  }
  large.put(part.rows + shift / RANK_BLOCK_ROWS * sizeof(dna::RankBlock), blocks);
  std::vector<std::uint32_t> samples;
  for (std::uint32_t group = shift / ROWS_PER_SAMPLE; group < kRows / ROWS_PER_SAMPLE; ++group)
    samples.push_back(positions[kernels::sampled_row(group) - shift]);
  large.put(part.samples + shift / ROWS_PER_SAMPLE * sizeof(std::uint32_t), samples);
  return large.open();
}

TEST(LargeDnaIndex, HitsPast32BitsEqualAScan) {
  Dice dice(1);
  const std::string repeat = dice.letters(92);
  // No hit lies near the start, where the FM-index would walk out of the genome.
  std::string genome = dice.letters(std::size_t{2} * RANK_BLOCK_ROWS);
  for (int copy = 0; copy < 60; ++copy) genome += dice.letters(100) + repeat;
  Letters reads;
  for (const std::size_t length : {14, 20, 50, 300}) {
    reads.push_back(genome.substr(genome.size() - length));
    reads.push_back(reverse_complement(dice.changed(genome.substr(1000 + dice.below(9000), length), 1)));
  }
  for (const DnaIndexKind kind : kBothKinds) {
    const DnaIndex index = index_ending_with(genome, kind);
    for (const unsigned mismatches : {0, 1, 3}) {
      DnaHits expected = scan({genome}, reads, {mismatches});
      for (DnaHit& hit : expected.hits) hit.position += index.info().bases - genome.size();
      ASSERT_GT(expected.hits.at(0).position, std::uint64_t{1} << 32);
      expect_same(search(index, reads, {mismatches}, {.device = "cpu", .threads = 1}), expected);
    }
  }
}

}  // namespace
}  // namespace tracta::testing
