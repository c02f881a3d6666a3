#include "dna/pipeline/search_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/core/text.hpp"
#include "dna/pipeline/search_pipeline.hpp"
#include "dna/pipeline/watched_source.hpp"

namespace tracta::dna {
namespace {

std::unique_ptr<ByteSource> source_of_reads(const SearchJob& job) {
  return job.queries.empty() ? open_sequence_source(job.reads) : typed_sequences(job.queries);
}

Share share_of_reads(const SearchJob& job, const Execution& execution) {
  if (job.shard.count == 1) return {0, std::numeric_limits<std::uint64_t>::max()};
  if (job.queries.empty()) file_bytes(job.reads);  // Refuses a pipe.
  SequenceReader reader(std::make_unique<WatchedSource>(source_of_reads(job), "Counting", execution),
                        LongRecords::refuse);
  std::uint64_t reads = 0;
  for (SequenceBatch batch; reader.read(batch, kSequenceBatchBytes);) reads += batch.records.size();
  return share_of(job.shard, reads);
}

/// A look at the first reads, from which the size of the whole job is guessed. A pipe allows none.
class OpeningReads {
 public:
  OpeningReads(const SearchJob& job, const Share& share) {
    constexpr std::size_t kOpeningBytes = 8192;
    constexpr std::size_t kUsualGzipRatio = 4;
    const std::uint64_t bytes = job.reads == "-" ? 0 : known_bytes(job.reads);
    if (bytes == 0 && job.queries.empty()) return;
    SequenceReader reader(source_of_reads(job), LongRecords::refuse);
    if (!reader.read(batch_, kOpeningBytes)) return;
    reader.finish(batch_);
    for (const SequenceRecord& record : batch_.records) bases_.push_back(record.bases);
    const std::uint64_t text_bytes = bytes * (reader.is_gzipped() ? kUsualGzipRatio : 1);
    count_ = job.shard.count > 1 ? share.size()
                                 : job.queries.size() + text_bytes * bases_.size() / batch_.text.size();
  }

  ExpectedReads expected() const { return {count_, bases_}; }

 private:
  SequenceBatch batch_;
  std::vector<std::string_view> bases_;
  std::uint64_t count_ = 0;
};

/// The usual cause is a guide that was typed with its PAM.
void warn_of_hopeless_query(const SearchJob& job, const Execution& execution) {
  const auto hopeless = std::ranges::find_if(job.queries, [&](const std::string& query) {
    return std::ranges::count(lower_case(query), 'n') > job.options.mismatches;
  });
  if (hopeless == job.queries.end()) return;
  warn(execution,
       fmt::format("the query {} can have no hit, since each N costs a mismatch. If it includes a PAM, "
                   "leave that out and give it with --pam.",
                   excerpt(*hopeless)));
}

TextSink sink_of(const SearchJob& job, Outputs& outputs, const Path& path, bool is_bam) {
  if (path.empty()) return {};
  if (is_standard_output(path)) return {job.print, false};
  return {[&file = outputs.create(path)](std::string_view text) { file.write(text); },
          is_bam || has_gzip_extension(path)};
}

std::unique_ptr<HitFormatter> make_formatter(HitFormat format, const HitSource& source,
                                             const Execution& execution) {
  if (format == HitFormat::sam) return make_sam_formatter(source, execution);
  if (format == HitFormat::bam) return make_bam_formatter(source, execution);
  return make_table_formatter(format, source, execution);
}

SearchSummary run_search_job(const DnaIndex& index, const Path& index_file, const SearchJob& job,
                             Outputs& outputs, const Execution& execution) {
  const HitFormat format = hit_format_of(job.output, job.options.count_only);
  outputs.protect(index_file);
  outputs.protect(job.reads);
  TextSink hits = sink_of(job, outputs, job.output, format == HitFormat::bam);
  TextSink unmapped = sink_of(job, outputs, job.unmapped, false);
  const HitSource source{index_file, index.contigs(), std::bind_front(&DnaIndex::read_bases, &index),
                         job.options, TRACTA_VERSION};
  const std::unique_ptr<HitFormatter> formatter = make_formatter(format, source, execution);

  const Share share = share_of_reads(job, execution);
  SequenceReader reader(std::make_unique<WatchedSource>(source_of_reads(job), "Searching", execution),
                        LongRecords::refuse, execution);
  if (reader.is_empty()) warn(execution, fmt::format("{}: it holds no reads.", reader.path().string()));
  if (!reader.is_empty()) check_reads_extension(job.unmapped, reader.format());
  warn_of_hopeless_query(job, execution);
  DnaSearch search(index, job.options, execution, OpeningReads(job, share).expected());
  hits.write_header(formatter->header());
  SearchSummary summary = run_search_pipeline(
      {reader, share, search, *formatter, hits, unmapped, job.options.max_hits, execution});
  hits.finish();
  unmapped.finish();
  return summary;
}

}  // namespace

void check_search_job(const SearchJob& job) {
  if (job.reads.empty() == job.queries.empty())
    throw UsageError("give either a file of reads or queries, and not both.");
  if (job.output.empty()) throw UsageError("name a file for the hits.");
  if (is_standard_output(job.output) && is_standard_output(job.unmapped))
    throw UsageError(
        "the hits and the unmapped reads would both go to standard output. Name a file for one.");
  if (!job.print && (is_standard_output(job.output) || is_standard_output(job.unmapped)))
    throw UsageError("name a file in place of standard output.");
  if (job.shard.count > 1 && job.reads == "-")
    throw UsageError(
        "a shard must count the reads first, so they cannot come from standard input. Name a file.");
  check_search_options(job.options);
  share_of(job.shard, 0);
  hit_format_of(job.output, job.options.count_only);
  check_reads_extension(job.unmapped);
  typed_sequences(job.queries);
}

SearchSummary search_file(const MappedIndex& index, const SearchJob& job, Outputs& outputs,
                          const Execution& execution) {
  check_search_job(job);
  return index.use(
      [&](const DnaIndex& mapped) { return run_search_job(mapped, index.path(), job, outputs, execution); });
}

}  // namespace tracta::dna
