#include "dna/pipeline/search_pipeline.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "dna/pipeline/ordered_section.hpp"

namespace tracta::dna {
namespace {

/// How much text each batch takes. It changes no byte of the output.
class BatchSizes {
 public:
  explicit BatchSizes(const DnaSearch& search)
      : largest_(search.batch_reads() <= kMostCpuBatchReads ? kSequenceBatchBytes
                                                            : search.batch_reads() * kUsualReadBytes),
        wanted_output_(std::max(kLeastWantedOutput, 2 * largest_)),
        grown_(largest_ / 512),
        workers_(search.workers()) {}

  /// Batches start small, and stay a small part of what has been read, so that workers share even a few
  /// guides. They also stay small where reads have many hits, so that few must wait to write.
  std::size_t next() {
    const std::size_t bytes = std::min(grown_, wanted_output_ / std::max<std::size_t>(swelling_, 1) + 1);
    grown_ = std::min(largest_, grown_ + bytes / (4 * workers_) + 1);
    return bytes;
  }

  /// One thread at a time calls this, though not the one that calls `next`.
  void learn(std::size_t input_bytes, std::size_t output_bytes) {
    recent_input_ += input_bytes - recent_input_ / 8;
    recent_output_ += output_bytes - recent_output_ / 8;
    swelling_ = recent_output_ / recent_input_;
  }

  /// Past this a batch waits for its turn, and writes what it has.
  std::size_t most_output() const { return wanted_output_ + kSpareOutput; }

 private:
  /// 100 bases as FASTQ.
  static constexpr std::size_t kUsualReadBytes = 220;
  /// Larger batches are meant for a GPU.
  static constexpr std::size_t kMostCpuBatchReads = 16'384;
  static constexpr std::size_t kLeastWantedOutput = std::size_t{1} << 20;
  static constexpr std::size_t kSpareOutput = std::size_t{7} << 20;

  std::size_t largest_;
  std::size_t wanted_output_;
  std::size_t grown_;
  std::size_t workers_;
  std::size_t recent_input_ = 0;
  std::size_t recent_output_ = 0;
  /// Bytes of output for each byte of input.
  std::atomic<std::size_t> swelling_ = 1;
};

struct alignas(64) ReadBatch {
  std::uint64_t number = 0;
  SequenceBatch reads;
  std::vector<std::string_view> bases;
  PendingText hits;
  PendingText unmapped;
  std::size_t output_bytes = 0;
  /// Tells of the first name that was written escaped.
  std::string name_warning;
  /// Of every batch that this slot has held.
  SearchSummary summary;
};

void tally(SearchSummary& summary, const DnaReadResult& result, std::uint64_t max_hits) {
  ++summary.reads;
  summary.no_hit += result.total == 0;
  summary.one_hit += result.total == 1;
  summary.several_hits += result.total > 1;
  summary.cut += result.cut;
  summary.dropped += result.dropped;
  summary.hits += reported_hits(result, max_hits);
}

void add_counts(SearchSummary& sum, const SearchSummary& part) {
  for (const auto count :
       {&SearchSummary::reads, &SearchSummary::no_hit, &SearchSummary::one_hit, &SearchSummary::several_hits,
        &SearchSummary::cut, &SearchSummary::dropped, &SearchSummary::hits}) {
    sum.*count += part.*count;
  }
}

class SearchPipeline : private SearchStream {
 public:
  explicit SearchPipeline(const SearchStream& stream)
      : SearchStream(stream), batches_(pipeline_slots(search.workers())), sizes_(search) {}

  SearchSummary run() {
    Pipeline stages;
    stages.read = [&](std::size_t slot) {
      return guarded(batches_read_, [&] { return read(batches_[slot]); });
    };
    stages.compute = [&](std::size_t slot, unsigned worker) {
      guarded(batches_[slot].number, [&] { compute(batches_[slot], worker); });
    };
    stages.write = [&](std::size_t slot) {
      return guarded(batches_[slot].number, [&] { return finish(batches_[slot]); });
    };
    run_pipeline(search.workers(), stages);
    SearchSummary summary{.device = search.devices()};
    for (const ReadBatch& batch : batches_) add_counts(summary, batch.summary);
    return summary;
  }

 private:
  /// A batch that fails lets the earlier ones end, so that the fault that is told is the file's first. It
  /// then wakes those who wait for a turn that would never come.
  template <class Stage>
  std::invoke_result_t<Stage> guarded(std::uint64_t batch, const Stage& stage) {
    try {
      return stage();
    } catch (...) {
      writing_.wait_for(batch);
      cutting_.fail();
      writing_.fail();
      throw;
    }
  }

  /// Takes the next reads that belong to the share.
  bool read(ReadBatch& batch) {
    SequenceBatch& reads = batch.reads;
    while (reads_seen_ < share.end && reader.read(reads, next_bytes())) {
      reads_seen_ += reads.records.size();
      const std::uint64_t first = std::max(reads.first, share.first);
      const std::uint64_t end = std::min(reads_seen_, share.end);
      if (first >= end) continue;
      reads.records.resize(end - reads.first);
      reads.records.erase(reads.records.begin(),
                          reads.records.end() - static_cast<std::ptrdiff_t>(end - first));
      reads.first = first;
      batch.number = batches_read_++;
      return true;
    }
    return false;
  }

  /// A record has at least two bytes, so what is skipped never takes in much of the share.
  std::size_t next_bytes() {
    if (reads_seen_ >= share.first) return sizes_.next();
    return std::min<std::uint64_t>(kSequenceBatchBytes, 2 * (share.first - reads_seen_));
  }

  void compute(ReadBatch& batch, unsigned worker) {
    reader.finish(batch.reads);
    batch.bases.clear();
    for (const SequenceRecord& record : batch.reads.records) batch.bases.push_back(record.bases);
    batch.output_bytes = 0;
    search.search(worker, batch.bases, [&](std::size_t record, const DnaHits& piece) {
      std::span<const DnaHit> left = piece.hits;
      for (const DnaReadResult& result : piece.reads) {
        const SequenceRecord& read = batch.reads.records[record];
        if (formatter.holds_name(read.name)) {
          format_read(batch, read, result, left.first(result.listed));
        } else {
          format_renamed_read(batch, record, result, left.first(result.listed));
        }
        ++record;
        left = left.subspan(result.listed);
      }
    });
    batch.output_bytes += batch.hits.text().size();
    if (!hits.is_packed() && !unmapped.is_packed()) return;
    cutting_.wait_for(batch.number);
    cut_blocks(batch);
    cutting_.pass_on();
    pack(batch);
  }

  void format_renamed_read(ReadBatch& batch, std::size_t record, const DnaReadResult& result,
                           std::span<const DnaHit> listed) {
    SequenceRecord read = batch.reads.records[record];
    const std::optional<std::string> name = formatter.escaped(read.name);
    if (!name) {
      throw reader.record_error(batch.reads, record,
                                "its name is longer than the 254 letters that SAM allows",
                                "Shorten the names, or write .bed or .tsv");
    }
    const std::string_view given = std::exchange(read.name, *name);
    const std::size_t bytes_before = batch.hits.text().size();
    format_read(batch, read, result, listed);
    const bool is_written = !listed.empty() || batch.hits.text().size() > bytes_before;
    if (is_written && batch.name_warning.empty()) batch.name_warning = escape_warning("read", given, *name);
  }

  void format_read(ReadBatch& batch, const SequenceRecord& read, const DnaReadResult& result,
                   std::span<const DnaHit> listed) {
    TextBuffer& text = batch.hits.text();
    for (const DnaHit& hit : listed) {
      formatter.add_hit(text, read, result, hit, &hit == listed.data());
      if (text.size() > sizes_.most_output()) write_early(batch);
    }
    if (listed.empty()) formatter.add_read(text, read, result);
    if (unmapped.is_wanted() && (result.total == 0 || result.dropped))
      append_record(batch.unmapped.text(), read, reader.format());
    tally(batch.summary, result, max_hits);
  }

  void write_early(ReadBatch& batch) {
    batch.output_bytes += batch.hits.text().size();
    writing_.wait_for(batch.number);
    cut_blocks(batch);
    pack(batch);
    write(batch);
  }

  void cut_blocks(ReadBatch& batch) {
    hits.cut_blocks(batch.hits);
    unmapped.cut_blocks(batch.unmapped);
  }

  void pack(ReadBatch& batch) const {
    hits.pack(batch.hits);
    unmapped.pack(batch.unmapped);
  }

  void write(ReadBatch& batch) {
    throw_if_cancelled(execution);
    hits.write(batch.hits);
    unmapped.write(batch.unmapped);
  }

  bool finish(ReadBatch& batch) {
    write(batch);
    if (!batch.name_warning.empty() && !std::exchange(has_warned_of_names_, true))
      warn(execution, batch.name_warning);
    sizes_.learn(batch.reads.text.size(), batch.output_bytes);
    writing_.pass_on();
    return true;
  }

  std::vector<ReadBatch> batches_;
  BatchSizes sizes_;
  OrderedSection cutting_;
  OrderedSection writing_;
  std::uint64_t reads_seen_ = 0;
  std::uint64_t batches_read_ = 0;
  bool has_warned_of_names_ = false;
};

}  // namespace

SearchSummary run_search_pipeline(const SearchStream& stream) { return SearchPipeline(stream).run(); }

}  // namespace tracta::dna
