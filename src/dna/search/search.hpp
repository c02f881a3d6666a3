// The search of a stream of reads, for callers that parse and format on the same threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "tracta/dna.hpp"

namespace tracta::dna {

inline constexpr unsigned kMaxMismatches = 3;
inline constexpr std::size_t kMaxReadBases = std::size_t{1} << 28;
inline constexpr std::size_t kMaxPamBases = 32;

/// Throws UsageError for too many mismatches or a PAM that is not IUPAC letters. Needs no index.
void check_search_options(const DnaSearchOptions& options);

/// Whether a file that starts so is meant to be an index. Eight bytes are enough.
bool starts_like_dna_index(std::span<const std::byte> start);

/// For tests and benchmarks. None of it changes a hit.
struct SearchTuning {
  /// About the most hits in a piece of several reads.
  std::size_t piece_hits = std::size_t{1} << 18;
  /// Holds a device's buffers below what it allows. 0 means no such limit.
  std::uint64_t largest_buffer_bytes = 0;
};

/// A rough guess at a job, from which `auto` chooses. With no reads it takes the CPU.
struct ExpectedReads {
  std::uint64_t count = 0;
  /// Any number of reads that are like the rest.
  std::span<const std::string_view> sample;
};

/// The results of the reads from `first_read` of the batch on, `piece.reads.size()` of them. The piece is
/// the worker's own memory, and lasts until the call returns.
using TakeHits = std::function<void(std::size_t first_read, const DnaHits& piece)>;

/// A set of workers, each a thread that uses the CPU or a device. Run `workers()` threads (`run_workers` or
/// `run_pipeline`), and let each parse, search and format one batch after another. A faster device then
/// takes more of them.
class DnaSearch {
 public:
  /// Opens the devices and puts the index on them. If a device that `auto` chose fails, now or later, its
  /// workers warn and go on with the CPU.
  DnaSearch(const DnaIndex& index, const DnaSearchOptions& options, const Execution& execution,
            const ExpectedReads& expected = {}, const SearchTuning& tuning = {});
  ~DnaSearch();
  DnaSearch(const DnaSearch&) = delete;
  DnaSearch& operator=(const DnaSearch&) = delete;

  unsigned workers() const;
  /// How many reads a batch should have: thousands for the CPU, far more for a GPU. Any number works.
  std::size_t batch_reads() const;

  /// Calls `take` on this thread, with pieces that cover the reads in order. There are several where the
  /// reads have many hits: a piece holds about `piece_hits` at most, beside its last read's. To keep memory
  /// bounded, a caller whose output has grown large waits inside `take` for its turn to write. `take` may
  /// throw. One thread at a time uses each worker. Throws Cancelled, and Error for a read over kMaxReadBases.
  void search(unsigned worker, std::span<const std::string_view> reads, const TakeHits& take);

  /// Those that have done work, as `--device` spells them, with commas between.
  std::string devices() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tracta::dna
