#pragma once

#include <vector>

#include "dna/search/queries.hpp"
#include "dna/search/search.hpp"

namespace tracta::dna {

/// For each letter, a bit for each base that it allows. Throws UsageError for one that is not IUPAC.
std::vector<u8> pam_bases(std::string_view pam);

/// Turns the matches of a group of reads in the text, found in any order, into what the options ask for.
/// It holds only those that may yet be listed. `best` is left to the caller, who gives it no worse ones.
class Collector {
 public:
  Collector(const IndexFile& file, const DnaSearchOptions& options, std::size_t most_hits);

  void start(std::span<const PackedRead> reads);
  /// Each match must come once.
  void add(u32 query, u64 start, u32 mismatches);
  /// The group has too many hits, and must be searched again in smaller ones. Never so for one read.
  bool is_full() const { return is_full_; }
  bool has_hits(u32 read) const { return totals_[read] > 0; }
  /// False once no further match of this query can change a result.
  bool wants(u32 query) const { return !is_full_ && totals_[query / 2] <= most_total_; }
  /// Appends the group's results.
  void finish(DnaHits& results);

 private:
  struct Held {
    /// Mismatches, start and strand, from the highest bits down: the order of a read's hits.
    u64 key;
    u32 read;
    u32 run;
  };

  bool has_pam(bool is_reverse, u64 start, u64 end, std::size_t run) const;
  DnaReadResult result_of(u64 total) const;
  /// Puts each read's hits together, and keeps, in order, those that it would list now.
  void settle();
  /// Orders the first of one read's hits, as many as it would list now, and returns those.
  std::span<Held> put_first(std::span<Held> hits) const;
  void make_room();

  const IndexFile& file_;
  DnaSearchOptions options_;
  std::vector<u8> pam_;
  std::size_t most_hits_;
  /// Past it a read is dropped.
  u64 most_total_;
  std::span<const PackedRead> reads_;
  std::vector<u64> totals_;
  std::vector<Held> held_;
  std::vector<Held> by_read_;
  std::vector<std::size_t> ends_;
  std::size_t room_ = 0;
  bool is_full_ = false;
};

}  // namespace tracta::dna
