#include "dna_files/search_file.hpp"

#include <fmt/core.h>

#include <limits>

#include "dna_files/search_pipeline.hpp"
#include "dna_files/watched_source.hpp"

namespace tracta {
namespace {

constexpr std::size_t kUsualGzipRatio = 4;

SequenceReader open_reads(const SearchJob& job, std::string_view stage, const Execution& execution) {
  auto source = job.queries.empty() ? open_sequence_source(job.reads) : typed_sequences(job.queries);
  return {std::make_unique<WatchedSource>(std::move(source), stage, execution), LongRecords::refuse};
}

Share share_of_reads(const SearchJob& job, const Execution& execution) {
  if (job.shard.count == 1) return {0, std::numeric_limits<std::uint64_t>::max()};
  if (job.queries.empty()) file_bytes(job.reads);  // Refuses a pipe.
  SequenceReader reader = open_reads(job, "Counting", execution);
  std::uint64_t reads = 0;
  for (SequenceBatch batch; reader.read(batch, kSequenceBatchBytes);) reads += batch.records.size();
  return share_of(job.shard, reads);
}

std::uint64_t expected_reads(const SearchJob& job, const SequenceReader& reader, const Share& share) {
  if (job.shard.count > 1) return share.size();
  if (!job.queries.empty()) return job.queries.size();
  return known_bytes(job.reads) * (reader.is_gzipped() ? kUsualGzipRatio : 1) / kUsualReadBytes;
}

TextSink file_sink(Outputs& outputs, const Path& path, bool is_bam) {
  if (path.empty()) return {};
  return {[&file = outputs.create(path)](std::string_view text) { file.write(text); },
          is_bam || has_gzip_extension(path)};
}

std::unique_ptr<HitFormatter> make_formatter(HitFormat format, const HitSource& source,
                                             const Execution& execution) {
  if (format == HitFormat::sam) return make_sam_formatter(source, execution);
  if (format == HitFormat::bam) return make_bam_formatter(source, execution);
  return make_table_formatter(format, source);
}

}  // namespace

void check_search_job(const SearchJob& job) {
  if (job.reads.empty() == job.queries.empty())
    throw UsageError("give either a file of reads or queries, and not both.");
  if (job.output.empty() && !job.print) throw UsageError("name a file for the hits.");
  if (job.shard.count > 1 && job.reads == "-")
    throw UsageError(
        "a shard must count the reads first, so they cannot come from standard input. Name a file.");
  check_search_options(job.options);
  share_of(job.shard, 0);
  hit_format_of(job.output, job.options.count_only);
  typed_sequences(job.queries);
}

SearchSummary search_file(const DnaIndex& index, const Path& index_file, const SearchJob& job,
                          Outputs& outputs, const Execution& execution) {
  check_search_job(job);
  const HitFormat format = hit_format_of(job.output, job.options.count_only);
  outputs.protect(index_file);
  outputs.protect(job.reads == "-" ? "/dev/stdin" : job.reads);
  TextSink hits = job.output.empty() ? TextSink(job.print, false)
                                     : file_sink(outputs, job.output, format == HitFormat::bam);
  TextSink unmapped = file_sink(outputs, job.unmapped, false);
  const HitSource source{index_file, index.contigs(), std::bind_front(&DnaIndex::read_bases, &index),
                         job.options, TRACTA_VERSION};
  const std::unique_ptr<HitFormatter> formatter = make_formatter(format, source, execution);

  const Share share = share_of_reads(job, execution);
  SequenceReader reader = open_reads(job, "Searching", execution);
  if (reader.is_empty()) warn(execution, fmt::format("{}: it holds no reads.", reader.path().string()));
  DnaSearch search(index, job.options, execution, expected_reads(job, reader, share));
  hits.write_header(formatter->header());
  SearchSummary summary = run_search_pipeline(
      {reader, share, search, *formatter, hits, unmapped, job.options.max_hits, execution});
  hits.finish();
  unmapped.finish();
  return summary;
}

}  // namespace tracta
