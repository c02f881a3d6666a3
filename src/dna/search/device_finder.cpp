#include "dna/search/device_finder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/core/arithmetic.hpp"
#include "base/core/progress.hpp"
#include "base/device/queue.hpp"

namespace tracta::kernels {
#include "dna/search/find.cl"
extern const Program kFindProgram;
}  // namespace tracta::kernels

namespace tracta::dna {

namespace {

/// One read has two strands and at most two pieces with variants, so its own threads never fill the lists.
constexpr std::size_t kLeastCapacity = std::size_t{2} * 2 * kMostVariants * ROWS_IN_PLACE;

/// An array on a device that is replaced by a larger one when it must.
template <class T>
class Upload {
 public:
  void send(Queue& queue, std::span<const T> values) {
    if (!array_ || array_->device.size() < values.size())
      array_.emplace(queue.device(), std::bit_ceil(values.size()));
    std::ranges::copy(values, array_->host.span().begin());
    queue.upload(*array_, values.size());
    size_ = values.size();
  }
  /// For a list that only grows.
  void update(Queue& queue, std::span<const T> values) {
    if (values.size() != size_) send(queue, values);
  }
  const Buffer<T>& buffer() const { return array_->device; }

 private:
  std::optional<Staged<T>> array_;
  std::size_t size_ = 0;
};

class DeviceFinder final : public Finder {
 public:
  DeviceFinder(const FinderContext& context, std::shared_ptr<const ResidentIndex> index,
               std::size_t most_reads)
      : context_(context),
        index_(std::move(index)),
        capacity_(static_cast<u32>(std::max(kLeastCapacity, 2 * most_reads))),
        queue_(*index_->device),
        zeros_(*index_->device, 2),
        counters_(*index_->device, 2),
        hits_(*index_->device, capacity_),
        ranges_(*index_->device, capacity_) {
    std::ranges::fill(zeros_.span(), 0);
    std::ranges::fill(counters_.host.span(), 0);
  }

  bool find() override {
    const Queries& queries = context_.queries;
    if (queries.seeds() == 0) return true;
    words_.send(queue_, queries.words());
    reads_.send(queue_, queries.reads());
    plans_.update(queue_, queries.plans().plans());
    variants_.update(queue_, queries.plans().variants());
    for (std::size_t part = 0; part < index_->parts.size() && !context_.collector.is_full(); ++part) {
      if (!find_in(context_.file.parts()[part], index_->parts[part])) return false;
    }
    return true;
  }

 private:
  using ResidentPart = ResidentIndex::ResidentPart;

  bool find_in(const Part& part, const ResidentPart& resident) {
    const Queries& queries = context_.queries;
    const std::size_t reads = queries.reads().size();
    const auto threads_per_query = static_cast<u32>(divided_upwards(queries.seeds(), reads));
    const kernels::FindSettings settings{
        .part = part.shape,
        .is_fm = context_.file.is_fm() ? 1U : 0U,
        .slab_words = resident.slab_words,
        .first_sample = static_cast<u32>(part.samples - part.entries),
        .mismatches = queries.plans().mismatches(),
        .strands = context_.strands,
        .threads_per_query = threads_per_query,
        .threads = static_cast<u32>(reads * context_.strands * threads_per_query),
        .capacity = capacity_};
    if (!run(TRACTA_KERNEL(kFindProgram, find_hits), resident, settings, resident.table, variants_.buffer()))
      return false;
    const std::span listed = ranges_.host.span().first(counters_.host.span()[RANGE_COUNTER]);
    for (const kernels::RowRange& range : listed) check(range.query, 0);
    judge_ranges({listed.begin(), listed.end()}, resident, settings);
    return true;
  }

  /// A launch takes no more rows than the list can hold hits, so a range may be cut between launches.
  void judge_ranges(std::vector<kernels::RowRange> ranges, const ResidentPart& resident,
                    kernels::FindSettings settings) {
    const auto is_needless = [&](const kernels::RowRange& range) {
      return !context_.collector.wants(range.query);
    };
    for (std::erase_if(ranges, is_needless); !ranges.empty(); std::erase_if(ranges, is_needless)) {
      settings.threads = 0;
      for (settings.ranges = 0; !ranges.empty() && settings.threads < capacity_; ++settings.ranges) {
        kernels::RowRange& range = ranges.back();
        const u32 rows = std::min(range.rows, capacity_ - settings.threads);
        settings.threads += rows;
        ranges_.host.span()[settings.ranges] = {range.first, settings.threads, range.query, range.origin};
        range.first += rows;
        range.rows -= rows;
        if (range.rows == 0) ranges.pop_back();
      }
      queue_.upload(ranges_, settings.ranges);
      run(TRACTA_KERNEL(kFindProgram, judge_ranges), resident, settings);
    }
  }

  /// Collects the kernel's hits, and downloads its ranges. False if either were too many.
  template <class Kernel, class... More>
  bool run(const Kernel& kernel, const ResidentPart& part, const kernels::FindSettings& settings,
           const More&... more) {
    throw_if_cancelled(context_.execution);
    queue_.upload(zeros_, counters_.device, 2);
    queue_.launch(kernel, settings.threads, index_->text, part.slabs[0], part.slabs[1], part.slabs[2],
                  part.slabs[3], words_.buffer(), reads_.buffer(), plans_.buffer(), counters_.device,
                  hits_.device, settings, ranges_.device, more...);
    queue_.download(counters_, 2);
    queue_.finish();
    const u32 hits = counters_.host.span()[HIT_COUNTER];
    const u32 ranges = counters_.host.span()[RANGE_COUNTER];
    if (hits > capacity_ || ranges > capacity_) return false;
    if (hits == 0 && ranges == 0) return true;
    queue_.download(hits_, hits);
    queue_.download(ranges_, ranges);
    queue_.finish();
    for (const kernels::FoundHit& hit : hits_.host.span().first(hits)) {
      check(hit.query, hit.mismatches);
      context_.collector.add(hit.query, hit.start, hit.mismatches);
    }
    return true;
  }

  void check(u32 query, u32 mismatches) const {
    if (query / 2 >= context_.queries.reads().size() || mismatches > context_.queries.plans().mismatches())
      throw DeviceError(index_->device->info().label(), "it gave an impossible hit", kCureForFault);
  }

  FinderContext context_;
  std::shared_ptr<const ResidentIndex> index_;
  u32 capacity_;
  Queue queue_;
  Pinned<u32> zeros_;
  Staged<u32> counters_;
  Staged<kernels::FoundHit> hits_;
  Staged<kernels::RowRange> ranges_;
  Upload<u64> words_;
  Upload<PackedRead> reads_;
  Upload<SeedPlan> plans_;
  Upload<u64> variants_;
};

}  // namespace

ResidentIndex::ResidentIndex(const IndexFile& file, std::shared_ptr<Device> owner, u64 largest_buffer_bytes)
    : device(std::move(owner)) {
  const auto require = [&](bool fits) {
    if (fits) return;
    throw DeviceError(
        device->info().label(),
        fmt::format("an index of {} MiB does not fit in its memory", file.info().bytes >> 20),
        file.is_fm() ? "Give --device cpu" : "Build the index with --kind fm, or give --device cpu");
  };
  require(file.info().bytes < device->info().memory_bytes);
  Queue queue(*device);
  const auto resident = [&]<class T>(const T* values, u64 count) {
    require(count * sizeof(T) <= largest_buffer_bytes);
    return queue.resident(std::span(values, count));
  };
  text = resident(file.text(), text_words(file.text_bases()));
  for (const Part& part : file.parts()) {
    const auto words = static_cast<u64>(part.table - part.entries);
    // No rank block lies in two slabs.
    const u64 slab_words = std::min({words, largest_buffer_bytes / 64 * 16, u64{1} << 31});
    ResidentPart& placed = parts.emplace_back();
    require(words <= slab_words * placed.slabs.size());
    placed.table = resident(part.table, (u64{1} << part.shape.table_bits) + 1);
    placed.slab_words = static_cast<u32>(slab_words);
    for (u64 slab = 0, first = 0; slab < placed.slabs.size(); ++slab, first += slab_words) {
      placed.slabs[slab] = first < words ? resident(part.entries + first, std::min(slab_words, words - first))
                                         : placed.slabs[0];
    }
  }
}

std::unique_ptr<Finder> device_finder(const FinderContext& context,
                                      std::shared_ptr<const ResidentIndex> index, std::size_t most_reads) {
  return std::make_unique<DeviceFinder>(context, std::move(index), most_reads);
}

}  // namespace tracta::dna
