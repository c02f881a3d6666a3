#include "dna/search/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <optional>

#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/device/scheduler.hpp"
#include "dna/search/index_state.hpp"
#include "dna/search/options.hpp"
#include "dna/search/reference_search.hpp"

namespace tracta::dna {
namespace {

constexpr std::size_t kHostBatchReads = 4096;
/// So many packed reads and their totals stay in the nearest caches.
constexpr std::size_t kHostGroupReads = 1024;
/// Packing reads and ordering hits take the host longer than the search takes a GPU.
constexpr unsigned kMostSearchWorkers = 16;

Lookup lookup_of(const IndexFile& file, bool is_on_device) {
  if (!file.is_fm()) return Lookup::suffix_array;
  return is_on_device ? Lookup::fm_by_variants : Lookup::fm_by_branching;
}

}  // namespace

/// What all the workers of a search share.
struct SharedSearch {
  const IndexFile& file;
  DnaSearchOptions options;
  Execution execution;
  SearchTuning tuning;
};

/// Searches a batch in groups, whose size follows the number of hits.
class SearchWorker {
 public:
  /// Without `resident` it works on the CPU.
  SearchWorker(const SharedSearch& job, const std::shared_ptr<const ResidentIndex>& resident,
               std::size_t most_reads)
      : job_(job),
        queries_({job.file.parts().front().shape, lookup_of(job.file, resident != nullptr),
                  job.options.mismatches}),
        collector_(job.file, job.options, job.tuning.piece_hits),
        most_reads_(most_reads),
        group_reads_(most_reads) {
    const FinderContext context{job.file, queries_, collector_, job.execution,
                                job.options.forward_only ? 1U : 2U};
    finder_ = resident ? device_finder(context, resident, most_reads)
                       : (job.file.is_fm() ? fm_finder : suffix_array_finder)(context);
  }

  /// The results of the first of these reads and of as many more as fit a piece.
  const DnaHits& next_piece(std::span<const std::string_view> reads) {
    piece_.reads.clear();
    piece_.hits.clear();
    if (piece_.hits.capacity() > 4 * job_.tuning.piece_hits) piece_.hits = std::vector<DnaHit>();
    do {
      throw_if_cancelled(job_.execution);
      queries_.pack(reads.first(std::min(reads.size(), group_reads_)));
      const std::size_t packed = queries_.reads().size();
      collector_.start(queries_.reads());
      if (!(job_.options.best ? find_best() : find())) {
        if (packed == 1) throw std::logic_error("the hits of one read have overflowed");
        group_reads_ = (packed + 3) / 4;
        calm_groups_ = 0;
        continue;
      }
      collector_.finish(piece_);
      reads = reads.subspan(packed);
      // An overflow wastes a group's work, so the size grows back slowly.
      if (++calm_groups_ % 8 == 0) group_reads_ = std::min(2 * group_reads_, most_reads_);
    } while (!reads.empty() && piece_.hits.size() <= job_.tuning.piece_hits / 4);
    return piece_;
  }

 private:
  /// False if the group has too many hits.
  bool find() { return finder_->find() && !collector_.is_full(); }

  /// Each mismatch more costs many times the work, so a read goes on only while it has no hit. All that a
  /// round finds for it are then its best, and may count towards `drop_over`.
  bool find_best() {
    for (u32 mismatches = 0; mismatches <= job_.options.mismatches; ++mismatches) {
      queries_.replan(mismatches, [&](u32 read) { return collector_.has_hits(read); });
      if (!find()) return false;
    }
    return true;
  }

  const SharedSearch& job_;
  Queries queries_;
  Collector collector_;
  std::unique_ptr<Finder> finder_;
  DnaHits piece_;
  std::size_t most_reads_;
  std::size_t group_reads_;
  unsigned calm_groups_ = 0;
};

namespace {

/// About what one core takes over a read, beside the parsing and writing that no device takes off it.
double core_seconds(const IndexFile& file, const DnaSearchOptions& options, const ExpectedReads& expected) {
  // Both are fitted to human chromosome X. The plans' costs leave out the repeats in which long reads' pieces
  // lie.
  constexpr double kSecondsAnAccess = 2e-8;
  // With `best`, only a share of the reads come to the last round.
  const u32 mismatches = options.mismatches - (options.best && options.mismatches > 0 ? 1 : 0);
  const double accesses_in_repeats = mismatches * (file.is_fm() ? 48 : 16);
  constexpr std::size_t kMostSampled = 16;
  const SeedPlans plans(file.parts().front().shape, lookup_of(file, false), mismatches);
  const std::size_t sampled = std::min(expected.sample.size(), kMostSampled);
  double accesses = 0;
  for (std::size_t i = 0; i < sampled; ++i) {
    const std::size_t length = expected.sample[i * expected.sample.size() / sampled].size();
    if (length > 0) accesses += plans.cost_for(static_cast<u32>(length)) / static_cast<double>(sampled);
  }
  const u64 searches = expected.count * (options.forward_only ? 1 : 2) * file.info().parts;
  return kSecondsAnAccess * (accesses + accesses_in_repeats) * static_cast<double>(searches);
}

}  // namespace

void check_search_options(const DnaSearchOptions& options) {
  check_options(search_option_table(), options);
  pam_bases(options.pam);
}

struct DnaSearch::State {
  std::shared_ptr<DnaIndex::State> index;
  SharedSearch job;
  Placement placement;
  /// Only where there are devices.
  std::optional<ChunkScheduler> scheduler;
  /// Only on `--device reference`, where it does every worker's searches.
  std::optional<ReferenceSearch> reference;
  /// Each is made by its own thread, when it is first used.
  std::vector<std::unique_ptr<SearchWorker>> workers;
  std::atomic<bool> has_left_devices = false;

  void place(const Placement& chosen) {
    placement = chosen;
    if (placement.host == CpuBackend::reference) reference.emplace(job.file, job.options, job.execution);
    const unsigned threads = thread_count(job.execution);
    if (placement.devices.empty()) return workers.resize(threads);
    for (const std::shared_ptr<Device>& device : placement.devices) resident_on(device);
    const auto threads_each = static_cast<unsigned>(threads / placement.devices.size());
    scheduler.emplace(
        placement, ChunkPlan{.items = std::numeric_limits<std::uint64_t>::max(),
                             .bytes_per_item = 256,
                             .workers = std::clamp(threads_each, ChunkPlan().workers, kMostSearchWorkers)});
    workers.resize(scheduler->workers());
  }

  std::shared_ptr<const ResidentIndex> resident_on(const std::shared_ptr<Device>& device) const {
    return index->on(device, job.tuning.largest_buffer_bytes, job.execution);
  }

  std::size_t batch_reads() const { return scheduler ? scheduler->chunk_items() : kHostBatchReads; }

  std::unique_ptr<SearchWorker> new_worker(unsigned worker) {
    const Device* const user = scheduler && !has_left_devices ? scheduler->device_for(worker) : nullptr;
    for (const std::shared_ptr<Device>& device : placement.devices) {
      if (device.get() == user)
        return std::make_unique<SearchWorker>(job, resident_on(device), batch_reads());
    }
    return std::make_unique<SearchWorker>(job, nullptr, kHostGroupReads);
  }

  const DnaHits& next_piece(unsigned number, std::span<const std::string_view> reads) {
    std::unique_ptr<SearchWorker>& worker = workers.at(number);
    try {
      if (!worker) worker = new_worker(number);
      return worker->next_piece(reads);
    } catch (const DeviceError& error) {
      worker.reset();
      if (!placement.is_automatic) throw;
      if (!has_left_devices.exchange(true))
        warn(job.execution, fmt::format("moving to the CPU, because of {}", error.what()));
      return next_piece(number, reads);
    } catch (...) {
      // Its queues may hold work of the group that failed.
      worker.reset();
      throw;
    }
  }
};

DnaSearch::DnaSearch(const DnaIndex& index, const DnaSearchOptions& options, const Execution& execution,
                     const ExpectedReads& expected, const SearchTuning& tuning)
    : state_(new State{index.state_, {index.state_->file, options, execution, tuning}}) {
  check_search_options(options);
  // A device must first be sent the whole index, at some gigabytes a second, while every core could search.
  const double upload_seconds = static_cast<double>(index.info().bytes) / 4e9 * thread_count({});
  const double search_seconds =
      is_automatic(execution) ? core_seconds(state_->job.file, options, expected) : 0;
  run_placed(execution, std::max(0.0, search_seconds - upload_seconds),
             [&](const Placement& placement) { state_->place(placement); });
}

DnaSearch::~DnaSearch() = default;

unsigned DnaSearch::workers() const { return static_cast<unsigned>(state_->workers.size()); }

std::size_t DnaSearch::batch_reads() const { return state_->batch_reads(); }

void DnaSearch::search(unsigned worker, std::span<const std::string_view> reads, const TakeHits& take) {
  if (state_->reference) {
    for (std::size_t read = 0; read < reads.size(); ++read) {
      throw_if_cancelled(state_->job.execution);
      take(read, state_->reference->search(reads[read]));
    }
    return;
  }
  for (std::size_t first = 0; first < reads.size();) {
    const DnaHits& piece = state_->next_piece(worker, reads.subspan(first));
    take(first, piece);
    first += piece.reads.size();
  }
}

std::string DnaSearch::devices() const {
  if (!state_->scheduler) return state_->placement.names().front();
  return state_->scheduler->names() + (state_->has_left_devices ? ",cpu" : "");
}

}  // namespace tracta::dna
