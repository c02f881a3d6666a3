// The search of a file of reads, into a file of hits.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/outputs.hpp"
#include "dna/pipeline/indexes.hpp"
#include "tracta/dna.hpp"
#include "tracta/shard.hpp"

namespace tracta::dna {

struct SearchJob {
  /// FASTA or FASTQ, or `-` for standard input.
  Path reads;
  /// Sequences, in place of `reads`.
  std::vector<std::string> queries;
  /// With `count_only`, the output holds each read's name and count.
  DnaSearchOptions options;
  /// Of the reads, which are first counted, and so must be in a regular file.
  Shard shard;
  /// Its extension picks SAM, BAM, BED or TSV, and a further `.gz` packs the text.
  Path output;
  /// Takes the text of whichever of `output` and `unmapped` is standard output.
  std::function<void(std::string_view)> print;
  /// If given, takes the reads that have no hit or are dropped, in their own format.
  Path unmapped;
};

/// Each read counts in one of `no_hit`, `one_hit` and `several_hits`, by all its hits, listed or not.
struct SearchSummary {
  std::uint64_t reads = 0;
  std::uint64_t no_hit = 0;
  std::uint64_t one_hit = 0;
  std::uint64_t several_hits = 0;
  std::uint64_t cut = 0;
  std::uint64_t dropped = 0;
  /// Those that were written or counted.
  std::uint64_t hits = 0;
  std::string device;
};

/// Throws UsageError for what is wrong whatever the files hold.
void check_search_job(const SearchJob& job);

/// The caller commits `outputs`.
SearchSummary search_file(const MappedIndex& index, const SearchJob& job, Outputs& outputs,
                          const Execution& execution);

}  // namespace tracta::dna
