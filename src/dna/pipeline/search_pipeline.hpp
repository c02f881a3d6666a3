// Reading, searching and formatting, and writing, overlapped.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/core/shard.hpp"
#include "dna/pipeline/hit_output.hpp"
#include "dna/pipeline/search_file.hpp"
#include "dna/search/search.hpp"

namespace tracta::dna {

struct SearchStream {
  SequenceReader& reader;
  /// The reads to search, by their place in the file.
  Share share;
  DnaSearch& search;
  const HitFormatter& formatter;
  TextSink& hits;
  TextSink& unmapped;
  std::uint64_t max_hits;
  const Execution& execution;
};

SearchSummary run_search_pipeline(const SearchStream& stream);

}  // namespace tracta::dna
