#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "dna/index/format.hpp"
#include "tracta/error.hpp"

namespace tracta::dna {

/// Pointers into the file. Pass whatever is read through them to `IndexFile::need` first.
struct Part {
  PartShape shape;
  /// The first row of each prefix of `table_bits`, and then the number of rows.
  const u32* table;
  const u32* entries;
  const RankBlock* blocks;
  const u32* samples;
};

/// The bytes of an index, with their sizes checked. Summing all of a large one would take longer than most
/// searches, so each 64 KiB is checked when it is first needed. A file whose checksums were made to fit may
/// still hold any numbers in its parts, so those are clamped where they are used.
class IndexFile {
 public:
  IndexFile(std::shared_ptr<const std::byte> bytes, u64 size, std::string name);

  const DnaIndexInfo& info() const { return info_; }
  bool is_fm() const { return info_.kind == DnaIndexKind::fm; }
  std::span<const DnaContig> contigs() const { return contigs_; }
  std::span<const Run> runs() const { return runs_; }
  std::span<const Part> parts() const { return parts_; }
  const u64* text() const { return text_; }
  u64 text_bases() const { return parts_.front().shape.text_bases; }

  /// In the text.
  u64 run_end(std::size_t run) const {
    return run + 1 < runs_.size() ? runs_[run + 1].text_start : text_bases();
  }

  /// Throws Error if the file is damaged there.
  template <class T>
  const T& need(const T* value) const {
    need_block(block_of(value));
    return *value;
  }
  /// `count` is at least 1.
  template <class T>
  void need(const T* values, u64 count) const {
    const u64 last = block_of(values + count - 1);
    for (u64 block = block_of(values); block <= last; ++block) need_block(block);
  }
  /// For every window that starts within these bases of the text.
  void need_text(u64 start, u64 bases) const { need(text_ + start / 32, (start % 32 + bases + 63) / 32); }

  /// Starts to fetch a value that will be read soon.
  template <class T>
  void expect(const T* value) const {
    need_block(block_of(value));
    __builtin_prefetch(value);
  }

  void verify(const Execution& execution) const;
  void read_bases(u32 contig, u64 position, std::span<char> letters) const;

  Error damage(std::string_view cause) const;

 private:
  u64 block_of(const void* address) const {
    return static_cast<u64>(static_cast<const std::byte*>(address) - bytes_.get()) / kCheckedBytes;
  }
  void need_block(u64 block) const {
    if (!is_checked_[block].load(std::memory_order_relaxed)) [[unlikely]]
      check_block(block);
  }
  void check_block(u64 block) const;

  template <class T>
  const T* at(u64 offset) const {
    return reinterpret_cast<const T*>(bytes_.get() + offset);
  }
  IndexHeader read_header(u64 size) const;
  void read_contigs(const IndexHeader& header, const Layout& layout);
  void check_runs() const;

  std::shared_ptr<const std::byte> bytes_;
  std::string name_;
  u64 checksums_ = 0;
  mutable std::vector<std::atomic<bool>> is_checked_;
  DnaIndexInfo info_;
  std::vector<DnaContig> contigs_;
  std::span<const Run> runs_;
  const u64* text_ = nullptr;
  std::vector<Part> parts_;
};

/// Of an index with this header, whose contigs have so many bases in all.
DnaIndexInfo info_of(const IndexHeader& header, u64 bases);

}  // namespace tracta::dna
