#include "dna/pipeline/sequence_counts.hpp"

#include <algorithm>

#include "dna/pipeline/watched_source.hpp"

namespace tracta::dna {

SequenceCounts count_sequences(const Path& path, const Execution& execution) {
  SequenceReader reader(std::make_unique<WatchedSource>(open_sequence_source(path), "Reading", execution),
                        LongRecords::in_pieces, execution);
  SequenceCounts counts{.format = reader.format(), .is_gzipped = reader.is_gzipped()};
  std::uint64_t length = 0;
  const auto end_record = [&] {
    counts.shortest = counts.records <= 1 ? length : std::min(counts.shortest, length);
    counts.longest = std::max(counts.longest, length);
    length = 0;
  };
  TextBuffer plain;
  for (SequenceBatch batch; reader.read(batch, kSequenceBatchBytes);) {
    reader.finish(batch);
    for (std::size_t i = 0; i < batch.records.size(); ++i) {
      if (i > 0 || !batch.continues) {
        end_record();
        ++counts.records;
      }
      const std::string_view bases = batch.records[i].bases;
      char* const start = plain.room(bases.size());
      counts.unknown_bases += static_cast<std::uint64_t>(std::count(start, put_bases(start, bases), 'N'));
      counts.bases += bases.size();
      length += bases.size();
    }
  }
  end_record();
  return counts;
}

}  // namespace tracta::dna
