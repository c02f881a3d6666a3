#pragma once

#include <cstdint>

#include "dna/io/sequence_file.hpp"
#include "tracta/execution.hpp"

namespace tracta::dna {

struct SequenceCounts {
  SequenceFormat format = SequenceFormat::fasta;
  bool is_gzipped = false;
  std::uint64_t records = 0;
  std::uint64_t bases = 0;
  /// Those that are not A, C, G, T or U.
  std::uint64_t unknown_bases = 0;
  std::uint64_t shortest = 0;
  std::uint64_t longest = 0;
};

/// Reads and checks the whole of a FASTA or FASTQ file.
SequenceCounts count_sequences(const Path& path, const Execution& execution);

}  // namespace tracta::dna
