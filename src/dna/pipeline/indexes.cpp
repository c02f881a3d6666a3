#include "dna/pipeline/indexes.hpp"

#include <fmt/core.h>

#include <string>

#include "base/core/text.hpp"
#include "base/io/byte_order.hpp"
#include "dna/io/sequence_file.hpp"
#include "dna/pipeline/hit_output.hpp"
#include "dna/pipeline/watched_source.hpp"
#include "dna/search/search.hpp"

namespace tracta::dna {
namespace {

/// Checks a reference's records, and hands them to a builder.
class ContigFeeder {
 public:
  ContigFeeder(const SequenceReader& reader, DnaIndexBuilder& builder) : reader_(reader), builder_(builder) {}

  void take(const SequenceBatch& batch) {
    for (std::size_t i = 0; i < batch.records.size(); ++i) {
      const SequenceRecord& record = batch.records[i];
      if (i > 0 || !batch.continues) note_name(batch, i);
      if (record.bases.empty()) continue;
      if (!std::exchange(started_, true)) start_contig(batch, i);
      builder_.append(record.bases);
      has_bases_ = has_bases_ || record.bases.find_first_of("ACGTUacgtu") != std::string_view::npos;
    }
  }

  void finish(const Execution& execution) {
    if (!has_bases_) {
      throw file_error(reader_.path(), reader_.is_empty() ? "it holds no record" : "it holds no A, C, G or T",
                       "Give a FASTA file of DNA or RNA");
    }
    note_if_empty();
    if (contigs_ == records_) return;
    warn(execution, fmt::format("{}: contigs that have no bases, and are left out: {}. The first is {}.",
                                reader_.path().string(), records_ - contigs_, excerpt(first_empty_)));
  }

 private:
  void note_name(const SequenceBatch& batch, std::size_t record) {
    note_if_empty();
    name_ = batch.records[record].name;
    started_ = false;
    if (name_.empty()) throw reader_.record_error(batch, record, "it has no name", "Put one after its '>'");
    ++records_;
  }

  void start_contig(const SequenceBatch& batch, std::size_t record) {
    try {
      builder_.start_contig(name_);
    } catch (const UsageError&) {
      throw reader_.record_error(batch, record, "its name is a duplicate of an earlier record's",
                                 "Give each contig its own name; a name ends at the first blank");
    }
    ++contigs_;
  }

  void note_if_empty() {
    if (!started_ && first_empty_.empty()) first_empty_ = name_;
  }

  const SequenceReader& reader_;
  DnaIndexBuilder& builder_;
  std::string name_;
  std::string first_empty_;
  std::uint64_t records_ = 0;
  std::uint64_t contigs_ = 0;
  bool started_ = false;
  bool has_bases_ = false;
};

void feed_contigs(std::unique_ptr<ByteSource> source, DnaIndexBuilder& builder, const Execution& execution) {
  SequenceReader reader(std::make_unique<WatchedSource>(std::move(source), "Reading", execution),
                        LongRecords::in_pieces, execution);
  ContigFeeder feeder(reader, builder);
  for (SequenceBatch batch; reader.read(batch, kSequenceBatchBytes);) {
    reader.finish(batch);
    feeder.take(batch);
  }
  feeder.finish(execution);
}

}  // namespace

DnaIndexInfo index_reference(const Path& reference, const Path& index, const DnaIndexOptions& options,
                             Outputs& outputs, const Execution& execution) {
  if (is_standard_output(index))
    throw UsageError("an index cannot go to standard output. Name a file for it.");
  DnaIndexBuilder builder(options, execution);
  std::unique_ptr<ByteSource> source = open_sequence_source(reference);
  outputs.protect(reference);
  OutputFile& file = outputs.create(index);
  feed_contigs(std::move(source), builder, execution);
  return builder.finish([&](std::span<const std::byte> bytes) { file.write(bytes); });
}

DnaIndex open_dna_index(const Path& path) {
  const std::uint64_t bytes = file_bytes(path);
  if (bytes == 0) throw damaged_file_error(path, "it is empty, not a DNA index");
  if (!is_dna_index(path) && is_sequence_file(path)) {
    throw file_error(path, "it holds sequences, and is not a DNA index",
                     "Name the index first; `tracta dna index` makes one from a reference");
  }
  return {map_file(path), bytes, path.string()};
}

MappedIndex::MappedIndex(const Path& path) : path_(path), watch_(path), index_(open_dna_index(path)) {}

void MappedIndex::check_unchanged() const {
  if (watch_.was_written()) {
    throw file_error(path_, "the index was changed while it was open",
                     "Open it again. To replace an index that is in use, rename the new one over it");
  }
}

bool is_dna_index(const Path& path) {
  return known_bytes(path) > 0 && starts_like_dna_index(as_byte_span(open_file(path)->read_text(8)));
}

}  // namespace tracta::dna
