#include "dna_files/search_file.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <limits>
#include <mutex>

#include "core/shard.hpp"
#include "core/threads.hpp"
#include "dna/search.hpp"
#include "dna_files/hit_output.hpp"
#include "dna_files/watched_source.hpp"

namespace tracta {
namespace {

// The reads are cut into runs at places that only their text decides. A CPU thread takes one run at a time,
// and a GPU many. The first runs are short, so that threads can share even a few guides.
constexpr std::size_t kFirstRunBytes = 512;
constexpr std::size_t kRunGrowthDivisor = 32;
/// Batches of up to so many reads are meant for the CPU.
constexpr std::size_t kMostCpuBatchReads = 16'384;
/// For estimates: 100 bases as FASTQ.
constexpr std::size_t kUsualReadBytes = 220;
constexpr std::size_t kUsualGzipRatio = 4;
/// A batch whose output passes this, beside twice its input, waits for its turn and writes what it has.
constexpr std::size_t kMostPendingBytes = std::size_t{4} << 20;

/// Lets a batch write before it is complete, once all the earlier ones are written.
class WritingTurns {
 public:
  /// Throws what an earlier batch threw, since then the turn never comes.
  void wait_for(std::uint64_t batch) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || written_ == batch; });
    if (failure_) std::rethrow_exception(failure_);
  }

  void pass_on() {
    const std::scoped_lock lock(mutex_);
    ++written_;
    changed_.notify_all();
  }

  /// Runs a stage, and wakes those who wait if it throws.
  template <class Stage>
  auto guarded(const Stage& stage) {
    try {
      return stage();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      changed_.notify_all();
      throw;
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t written_ = 0;
  std::exception_ptr failure_;
};

struct alignas(64) ReadBatch {
  std::uint64_t number = 0;
  /// Only the first `run_count` are in use, and none of those is empty.
  std::vector<SequenceBatch> runs;
  std::size_t run_count = 0;
  std::size_t input_bytes = 0;
  std::vector<std::string_view> bases;
  /// The next read to be formatted.
  std::size_t run = 0;
  std::size_t record = 0;
  PendingText hits;
  PendingText unmapped;
  SearchSummary summary;
};

void tally(SearchSummary& summary, const DnaReadResult& result, std::uint64_t max_hits) {
  ++summary.reads;
  summary.no_hit += result.total == 0;
  summary.one_hit += result.total == 1;
  summary.several_hits += result.total > 1;
  summary.cut += result.cut;
  summary.dropped += result.dropped;
  summary.hits += result.dropped ? 0 : result.cut ? max_hits : result.total;
}

void add_counts(SearchSummary& sum, const SearchSummary& part) {
  for (const auto count :
       {&SearchSummary::reads, &SearchSummary::no_hit, &SearchSummary::one_hit, &SearchSummary::several_hits,
        &SearchSummary::cut, &SearchSummary::dropped, &SearchSummary::hits}) {
    sum.*count += part.*count;
  }
}

struct SearchStream {
  SequenceReader& reader;
  Share share;
  DnaSearch& search;
  const HitFormatter& formatter;
  const TextSink& hits;
  const TextSink& unmapped;
  std::uint64_t max_hits;
  const Execution& execution;
};

/// Reading, searching and formatting, and writing, overlapped.
class SearchPipeline : private SearchStream {
 public:
  explicit SearchPipeline(const SearchStream& stream)
      : SearchStream(stream), batches_(pipeline_slots(search.workers())) {}

  SearchSummary run() {
    run_pipeline(search.workers(), {.read = [&](std::size_t slot) { return read(batches_[slot]); },
                                    .compute =
                                        [&](std::size_t slot, unsigned worker) {
                                          turns_.guarded([&] { compute(batches_[slot], worker); });
                                        },
                                    .write =
                                        [&](std::size_t slot) {
                                          turns_.guarded([&] { write(batches_[slot]); });
                                          turns_.pass_on();
                                          return true;
                                        }});
    SearchSummary summary{.device = search.devices()};
    for (const ReadBatch& batch : batches_) add_counts(summary, batch.summary);
    return summary;
  }

 private:
  bool read(ReadBatch& batch) {
    return turns_.guarded([&] {
      const std::size_t wanted =
          search.batch_reads() <= kMostCpuBatchReads ? 1 : search.batch_reads() * kUsualReadBytes;
      batch.number = batches_read_++;
      batch.run_count = batch.input_bytes = 0;
      for (std::size_t reads = 0; reads < search.batch_reads() && batch.input_bytes < wanted;) {
        if (batch.run_count == batch.runs.size()) batch.runs.emplace_back();
        SequenceBatch& run = batch.runs[batch.run_count];
        if (!read_run(run)) break;
        ++batch.run_count;
        reads += run.records.size();
        batch.input_bytes += run.text.size();
      }
      return batch.run_count > 0;
    });
  }

  /// The next run that has reads of the share, and only those.
  bool read_run(SequenceBatch& run) {
    while (reads_seen_ < share.end && reader.read(run, run_bytes_)) {
      run_bytes_ = std::min(kSequenceBatchBytes, run_bytes_ + run_bytes_ / kRunGrowthDivisor);
      reads_seen_ += run.records.size();
      const std::uint64_t first = std::max(run.first, share.first);
      const std::uint64_t end = std::min(reads_seen_, share.end);
      if (first >= end) continue;
      run.records.resize(end - run.first);
      run.records.erase(run.records.begin(), run.records.end() - static_cast<std::ptrdiff_t>(end - first));
      run.first = first;
      return true;
    }
    return false;
  }

  void compute(ReadBatch& batch, unsigned worker) {
    batch.bases.clear();
    for (SequenceBatch& run : std::span(batch.runs).first(batch.run_count)) {
      reader.finish(run);
      for (const SequenceRecord& record : run.records) batch.bases.push_back(record.bases);
    }
    batch.run = batch.record = 0;
    search.search(worker, batch.bases, [&](std::size_t /*first_read*/, const DnaHits& piece) {
      std::span<const DnaHit> left = piece.hits;
      for (const DnaReadResult& result : piece.reads) {
        format_read(batch, result, left.first(result.listed));
        left = left.subspan(result.listed);
      }
    });
  }

  void format_read(ReadBatch& batch, const DnaReadResult& result, std::span<const DnaHit> listed) {
    const SequenceBatch& run = batch.runs[batch.run];
    const SequenceRecord& read = run.records[batch.record];
    if (!formatter.can_hold_name(read.name)) {
      throw reader.record_error(run, batch.record, "its name is longer than the 254 letters that SAM allows",
                                "Shorten the names, or write .bed or .tsv");
    }
    for (const DnaHit& hit : listed) {
      formatter.add_hit(batch.hits.text(), read, result, hit, &hit == listed.data());
      if (batch.hits.size() > kMostPendingBytes + 2 * batch.input_bytes) write_early(batch);
    }
    if (listed.empty()) formatter.add_read(batch.hits.text(), read, result);
    if (unmapped.write && (result.total == 0 || result.dropped))
      append_record(batch.unmapped.text(), read, reader.format());
    tally(batch.summary, result, max_hits);

    if (++batch.record < run.records.size()) return;
    batch.hits.end_run(hits);
    batch.unmapped.end_run(unmapped);
    batch.record = 0;
    ++batch.run;
  }

  void write_early(ReadBatch& batch) {
    turns_.wait_for(batch.number);
    write(batch);
  }

  void write(ReadBatch& batch) const {
    throw_if_cancelled(execution);
    batch.hits.write_to(hits);
    batch.unmapped.write_to(unmapped);
  }

  std::vector<ReadBatch> batches_;
  WritingTurns turns_;
  std::size_t run_bytes_ = kFirstRunBytes;
  std::uint64_t reads_seen_ = 0;
  std::uint64_t batches_read_ = 0;
};

SequenceReader open_reads(const SearchJob& job, std::string_view stage, const Execution& execution) {
  auto source = job.queries.empty() ? open_sequence_source(job.reads) : typed_sequences(job.queries);
  return {std::make_unique<WatchedSource>(std::move(source), stage, execution), LongRecords::refuse};
}

Share share_of_reads(const SearchJob& job, const Execution& execution) {
  if (job.shard.count == 1) return {0, std::numeric_limits<std::uint64_t>::max()};
  if (job.queries.empty()) file_bytes(job.reads);  // Refuses a pipe.
  SequenceReader reader = open_reads(job, "Counting", execution);
  std::uint64_t reads = 0;
  for (SequenceBatch run; reader.read(run, kSequenceBatchBytes);) reads += run.records.size();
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
  const TextSink hits =
      job.output.empty() ? TextSink{job.print} : file_sink(outputs, job.output, format == HitFormat::bam);
  const TextSink unmapped = file_sink(outputs, job.unmapped, false);
  const HitSource source{index_file, index.contigs(), std::bind_front(&DnaIndex::read_bases, &index),
                         job.options, TRACTA_VERSION};
  const std::unique_ptr<HitFormatter> formatter = make_formatter(format, source, execution);

  const Share share = share_of_reads(job, execution);
  SequenceReader reader = open_reads(job, "Searching", execution);
  DnaSearch search(index, job.options, execution, expected_reads(job, reader, share));
  hits.write_header(formatter->header());
  SearchSummary summary =
      SearchPipeline({reader, share, search, *formatter, hits, unmapped, job.options.max_hits, execution})
          .run();
  hits.write_ending();
  unmapped.write_ending();
  return summary;
}

}  // namespace tracta
