// Lossless search of DNA references. Letters count in either case, U counts as T, and any other letter
// than A, C, G and T counts as N.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tracta/execution.hpp"

namespace [[gnu::visibility("default")]] tracta {

enum class DnaIndexKind {
  suffix_array,  ///< The faster, at up to 5.5 bytes a base.
  fm,            ///< The smaller, at up to 1 byte a base.
};

struct DnaIndexOptions {
  DnaIndexKind kind = DnaIndexKind::suffix_array;
  /// The most that the build may hold. Less gives more parts, and so a slower search. 0 means three
  /// quarters of the machine's memory, or of what the process's control group allows.
  std::uint64_t memory_bytes = 0;
};

struct DnaIndexInfo {
  DnaIndexKind kind = DnaIndexKind::suffix_array;
  std::uint32_t format_version = 0;
  std::uint64_t contigs = 0;
  /// With the N.
  std::uint64_t bases = 0;
  std::uint64_t unknown_bases = 0;
  std::uint64_t parts = 0;
  std::uint64_t bytes = 0;
};

/// Takes a reference contig by contig, and makes the bytes of an index file. Threads change none of them.
class DnaIndexBuilder {
 public:
  explicit DnaIndexBuilder(const DnaIndexOptions& options = {}, const Execution& execution = {});
  ~DnaIndexBuilder();
  DnaIndexBuilder(const DnaIndexBuilder&) = delete;
  DnaIndexBuilder& operator=(const DnaIndexBuilder&) = delete;

  /// The name is kept as it is given. Throws UsageError if it is empty, or an earlier contig's.
  void start_contig(std::string_view name);
  /// The next letters of the contig, without line ends. Every byte is one base.
  void append(std::string_view letters);
  /// Hands the file to `write`, in order and in large pieces. Throws Error if no base is A, C, G or T.
  DnaIndexInfo finish(const std::function<void(std::span<const std::byte>)>& write);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct DnaContig {
  /// Lasts as long as the index.
  std::string_view name;
  std::uint64_t length = 0;
};

struct DnaSearchOptions {
  /// Substitutions, from 0 to 3. An N in a read costs one.
  unsigned mismatches = 0;
  bool forward_only = false;
  /// IUPAC letters that must follow a hit on its own strand. An N of the reference matches none of them.
  std::string pam;
  /// Keeps only those hits of a read that have the fewest mismatches.
  bool best = false;
  /// Lists only the first so many hits of a read. 0 means all.
  std::uint64_t max_hits = 0;
  /// Lists no hit of a read whose total is higher. 0 means no limit.
  std::uint64_t drop_over = 0;
  /// Lists no hit, and gives only the totals.
  bool count_only = false;
};

/// No hit covers an N of the reference or a contig's end.
struct DnaHit {
  /// Of the leftmost base on the forward strand, from 0.
  std::uint64_t position = 0;
  std::uint32_t contig = 0;
  std::uint8_t mismatches = 0;
  /// The read's reverse complement is what lies there.
  bool reverse = false;

  bool operator==(const DnaHit&) const = default;
};

struct DnaReadResult {
  /// The hits that `pam` and `best` leave, however many are listed. The search of a dropped read stops early,
  /// and its total is `drop_over + 1`, which means "more than `drop_over`".
  std::uint64_t total = 0;
  /// How many of `DnaHits::hits` are this read's.
  std::uint64_t listed = 0;
  /// The total is over `max_hits`, and the read is not dropped.
  bool cut = false;
  /// The total is over `drop_over`.
  bool dropped = false;

  bool operator==(const DnaReadResult&) const = default;
};

struct DnaHits {
  std::vector<DnaReadResult> reads;
  /// Read by read. A read's hits are ordered by mismatches, contig and position, forward before reverse,
  /// whatever the kind of index, the device and the threads. So its first is its best.
  std::vector<DnaHit> hits;
};

namespace dna {
class DnaSearch;
}

/// An index that stays on whichever devices have searched it. Copies share it, and any thread may use it.
class DnaIndex {
 public:
  /// `bytes` is the whole file, aligned to 8 bytes; mapped memory is best. `name` is for messages. Throws
  /// Error for a file that is no index, newer, cut short or damaged. A large index is checked piece by
  /// piece as it is used, so any later call may throw Error for damage too.
  DnaIndex(std::shared_ptr<const std::byte> bytes, std::uint64_t size, std::string name);

  const DnaIndexInfo& info() const;
  std::span<const DnaContig> contigs() const;
  /// Fills `letters` with A, C, G, T and N from `position` on. They must lie within the contig.
  void read_bases(std::uint32_t contig, std::uint64_t position, std::span<char> letters) const;
  /// Checks every byte against its checksum now.
  void verify(const Execution& execution = {}) const;

  /// A read with no A, C, G or T has no hits.
  DnaHits search(std::span<const std::string_view> reads, const DnaSearchOptions& options = {},
                 const Execution& execution = {}) const;

 private:
  friend class dna::DnaSearch;
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace tracta
