#pragma once

#include <deque>
#include <string>
#include <vector>

#include "dna/index/format.hpp"

namespace tracta::dna {

/// A reference as it is read in: its contigs, and the text of all its bases but the N.
class Genome {
 public:
  /// Throws UsageError for a name that is empty or taken.
  void start_contig(std::string_view name);
  void append(std::string_view letters);

  const std::deque<ContigRecord>& contigs() const { return contigs_; }
  const std::deque<Run>& runs() const { return runs_; }
  const std::string& names() const { return names_; }
  /// With the N.
  u64 bases() const { return bases_; }
  u64 text_bases() const { return text_bases_; }
  /// Of the text, which reads as A past its end.
  u64 word(u64 index) const { return index < words_.size() ? words_[index] : 0; }
  u64 memory_bytes() const;

 private:
  /// The first `count` of the word, the rest of which is 0.
  void append_bases(u64 word, u32 count);
  std::string_view name_of(u32 contig) const;
  /// The name's place in `by_name_`, or the free one that it would take.
  u32& place_of(std::string_view name);

  // A vector would hold up to three times as much while it grows.
  std::deque<ContigRecord> contigs_;
  std::deque<Run> runs_;
  std::deque<u64> words_;
  std::string names_;
  /// A hash table of contigs, counted from 1, that is at most half full. A set would take five times as much.
  std::vector<u32> by_name_;
  u64 bases_ = 0;
  u64 text_bases_ = 0;
  bool is_in_run_ = false;
};

}  // namespace tracta::dna
