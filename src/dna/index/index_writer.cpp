#include "dna/index/index_writer.hpp"

#include <algorithm>
#include <numeric>

#include "base/core/arithmetic.hpp"
#include "base/core/memory.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "dna/index/index_file.hpp"
#include "dna/index/suffix_sort.hpp"

namespace tracta::dna {
namespace {

/// Gathers the file's bytes, and ends them with their checksums.
class CheckedWriter {
 public:
  explicit CheckedWriter(const WriteBytes& write) : write_(write) { buffer_.reserve(kBufferBytes); }

  template <class T>
  void put(const T* values, std::size_t count = 1) {
    for (auto bytes = std::as_bytes(std::span(values, count)); !bytes.empty();) {
      const auto taken = bytes.first(std::min(bytes.size(), kBufferBytes - buffer_.size()));
      buffer_.insert(buffer_.end(), taken.begin(), taken.end());
      bytes = bytes.subspan(taken.size());
      if (buffer_.size() == kBufferBytes) flush();
    }
  }

  /// Over the padding before a section.
  void skip_to(u64 offset) {
    const std::array<std::byte, 64> zeros{};
    const u64 gap = offset - written_ - buffer_.size();
    if (gap >= zeros.size()) throw std::logic_error("a section of the index has the wrong size");
    put(zeros.data(), gap);
  }

  void finish() {
    if (!buffer_.empty()) flush();
    write_(std::as_bytes(std::span(checksums_)));
  }

 private:
  /// Where the file system can, it caches such a piece as one huge page, which a search then maps at once.
  static constexpr std::size_t kBufferBytes = std::size_t{2} << 20;

  void flush() {
    for (std::size_t first = 0; first < buffer_.size(); first += kCheckedBytes)
      checksums_.push_back(checksum({&buffer_[first], std::min(kCheckedBytes, buffer_.size() - first)}));
    write_(buffer_);
    written_ += buffer_.size();
    buffer_.clear();
  }

  const WriteBytes& write_;
  std::vector<std::byte> buffer_;
  std::vector<u32> checksums_;
  u64 written_ = 0;
};

/// The largest table with which the file stays within its bytes a base: 5.5 and 1.
u64 table_bits_for(DnaIndexKind kind, u64 part_bases) {
  const bool is_fm = kind == DnaIndexKind::fm;
  const u64 slots = std::max<u64>(4, is_fm ? part_bases / 52 : part_bases * 3 / 10);
  const u64 bits = std::bit_width(slots) - 1;
  return is_fm ? bits / 2 * 2 : bits;
}

class PartWriter {
 public:
  PartWriter(const Genome& genome, const PartLayout& layout, const Execution& execution)
      : layout_(layout), shape_(layout.shape), execution_(execution) {
    const u64 words = (u64{shape_.rows} + 31) / 32;
    text_ = allocate_zeroed<u64>(words + kSortPadding);
    for (u64 word = 0; word < words; ++word) {
      const u64 source = shape_.first / 32 + word;
      const std::array pair{genome.word(source), genome.word(source + 1)};
      text_.get()[word] = kernels::window(pair.data(), shape_.first % 32) &
                          kernels::leading(static_cast<u32>(shape_.rows - 32 * word));
    }
    sorted_ = sort_suffixes(text_.get(), shape_.rows, execution);
    table_ = allocate_zeroed<u32>(layout.table_slots());
  }

  void write(bool is_fm, CheckedWriter& out) {
    out.skip_to(layout_.rows);
    if (is_fm) {
      write_rank_blocks(out);
      write_samples(out);
    } else {
      write_entries(out);
    }
    out.skip_to(layout_.table);
    std::exclusive_scan(table_.get(), table_.get() + layout_.table_slots(), table_.get(), 0U);
    out.put(table_.get(), layout_.table_slots());
    out.put(&first_base_row_);
  }

 private:
  static constexpr u64 kChunkRows = 64 * RANK_BLOCK_ROWS;

  /// Hands over, in order, the base before each row's suffix and its first 31, and counts the table's rows.
  void for_each_chunk(const std::function<void(u64 first_row, std::span<const u64> contexts)>& take) {
    struct Chunk {
      u64 first_row = 0;
      std::vector<u64> contexts;
    };
    const auto workers =
        static_cast<unsigned>(std::clamp<u64>(shape_.rows >> 20, 1, std::min(thread_count(execution_), 8U)));
    std::vector<Chunk> chunks(pipeline_slots(workers));
    Progress progress(execution_, "Writing", shape_.rows);
    u64 next_row = 0;
    const auto read = [&](std::size_t slot) {
      chunks[slot].first_row = next_row;
      chunks[slot].contexts.resize(std::min(kChunkRows, shape_.rows - next_row));
      next_row += chunks[slot].contexts.size();
      return !chunks[slot].contexts.empty();
    };
    const auto compute = [&](std::size_t slot, unsigned) {
      const u32* const positions = sorted_.get() + chunks[slot].first_row;
      const u64* const text = text_.get();
      const std::span contexts(chunks[slot].contexts);
      for (std::size_t row = 0; row < contexts.size(); ++row) {
        if (row + 32 < contexts.size()) __builtin_prefetch(text + positions[row + 32] / 32);
        contexts[row] = positions[row] == 0 ? text[0] >> 2 : kernels::window(text, positions[row] - 1);
      }
    };
    const auto write = [&, shape = shape_](std::size_t slot) {
      const Chunk& chunk = chunks[slot];
      for (const u64 context : chunk.contexts) ++table_.get()[kernels::table_slot(shape, context << 2)];
      take(chunk.first_row, chunk.contexts);
      progress.advance(chunk.contexts.size());
      return true;
    };
    run_pipeline(workers, {read, compute, write});
  }

  void write_entries(CheckedWriter& out) {
    for_each_chunk([&, shape = shape_](u64 first_row, std::span<const u64> contexts) {
      u32* const entries = sorted_.get() + first_row;
      for (std::size_t row = 0; row < contexts.size(); ++row)
        entries[row] |= kernels::tag_of(shape, contexts[row] << 2);
      out.put(entries, contexts.size());
    });
  }

  /// Adds how often each base is among the first `count` of two bit planes.
  static void count_bases(u64 low, u64 high, u32 count, std::span<u32, 4> totals) {
    const u32 both = kernels::count_ones(low & high);
    totals[0] += count - kernels::count_ones(low | high);
    totals[1] += kernels::count_ones(low) - both;
    totals[2] += kernels::count_ones(high) - both;
    totals[3] += both;
  }

  /// The last base alone is the first suffix of its kind, and no row leads to it.
  std::array<u32, 4> first_rows() const {
    std::array<u32, 4> rows{};
    for (u64 at = 0; at < shape_.rows; at += 32) {
      const u64 word = text_.get()[at / 32];
      count_bases(word & EACH_BASE, word >> 1 & EACH_BASE,
                  static_cast<u32>(std::min<u64>(32, shape_.rows - at)), rows);
    }
    std::exclusive_scan(rows.begin(), rows.end(), rows.begin(), 0U);
    ++rows[kernels::base_at(text_.get(), shape_.rows - 1)];
    return rows;
  }

  void write_rank_blocks(CheckedWriter& out) {
    std::array<u32, 4> next_rows = first_rows();
    const auto write_block = [&](std::span<const u64> contexts) {
      RankBlock block{};
      std::ranges::copy(next_rows, block.next_row);
      for (std::size_t word = 0; 64 * word < contexts.size(); ++word) {
        const auto count = static_cast<u32>(std::min<std::size_t>(64, contexts.size() - 64 * word));
        u64 low = 0;
        u64 high = 0;
        for (std::size_t row = 64 * word + count; row-- > 64 * word;) {
          low = low << 1 | (contexts[row] >> 62 & 1);
          high = high << 1 | contexts[row] >> 63;
        }
        block.low[word] = low;
        block.high[word] = high;
        count_bases(low, high, count, next_rows);
      }
      out.put(&block);
    };
    for_each_chunk([&](u64, std::span<const u64> contexts) {
      for (std::size_t row = 0; row < contexts.size(); row += RANK_BLOCK_ROWS)
        write_block(contexts.subspan(row, std::min<std::size_t>(RANK_BLOCK_ROWS, contexts.size() - row)));
    });
    if (shape_.rows % RANK_BLOCK_ROWS == 0) write_block({});
    first_base_row_ =
        static_cast<u32>(std::find(sorted_.get(), sorted_.get() + shape_.rows, 0) - sorted_.get());
  }

  void write_samples(CheckedWriter& out) {
    const u32 groups = shape_.rows / ROWS_PER_SAMPLE + 1;
    for (u32 group = 0; group < groups; ++group) {
      // In the last group of the largest part, the row may have wrapped around.
      const u32 row = kernels::sampled_row(group);
      sorted_.get()[group] = row < shape_.rows && row >= group ? sorted_.get()[row] : 0;
    }
    out.skip_to(layout_.samples);
    out.put(sorted_.get(), groups);
  }

  const PartLayout& layout_;
  PartShape shape_;
  const Execution& execution_;
  std::shared_ptr<u64[]> text_;
  std::shared_ptr<u32[]> sorted_;
  std::shared_ptr<u32[]> table_;
  u32 first_base_row_ = 0;
};

}  // namespace

// The suffixes take 4 and the part's text 0.25. Then the sort takes 0.5, or the table up to 1.2.
double build_bytes_per_base(DnaIndexKind kind) { return kind == DnaIndexKind::fm ? 4.8 : 5.5; }

DnaIndexInfo write_index(const Genome& genome, DnaIndexKind kind, u64 part_bases, const Execution& execution,
                         const WriteBytes& write) {
  IndexHeader header{.kind = kind == DnaIndexKind::fm ? 1U : 0U,
                     .contigs = genome.contigs().size(),
                     .runs = genome.runs().size(),
                     .name_bytes = genome.names().size(),
                     .text_bases = genome.text_bases(),
                     .part_bases = std::min(part_bases, kMaxPartBases)};
  header.part_bases = divided_upwards(header.text_bases, header.parts());
  header.table_bits = table_bits_for(kind, header.part_bases);
  if (!is_plausible(header)) throw std::logic_error("an index is past the limits of its format");
  const Layout layout = layout_of(header);
  header.file_bytes = layout.file_bytes;

  CheckedWriter out(write);
  out.put(&header);
  for (const ContigRecord& contig : genome.contigs()) out.put(&contig);
  out.skip_to(layout.runs);
  for (const Run& run : genome.runs()) out.put(&run);
  out.skip_to(layout.names);
  out.put(genome.names().data(), header.name_bytes);
  out.skip_to(layout.text);
  for (u64 index = 0; index < text_words(header.text_bases); ++index) {
    const u64 word = genome.word(index);
    out.put(&word);
  }
  for (const PartLayout& part : layout.parts) PartWriter(genome, part, execution).write(header.is_fm(), out);
  out.skip_to(layout.checksums);
  out.finish();
  return info_of(header, genome.bases());
}

}  // namespace tracta::dna
