// Suffixes are dealt into buckets by their first bases, and each bucket is radix-sorted within the cache, 16
// bases at a time. That settles all but the long repeats, for which there is a difference cover: a sample of
// positions such that any two suffixes reach sampled ones after the same number of bases, below 1024. The
// sample is ranked first, by prefix doubling, so no comparison goes deeper than that.
//
// The text reads as A past its end. That changes no order, and ties only the suffixes of a final run of A.
#include "dna/index/suffix_sort.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "base/core/memory.hpp"
#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/math/random.hpp"

namespace tracta::dna {
namespace {

/// The cover holds the first 32 positions of each period, and every 32nd.
constexpr u64 kCoverRoot = 32;
constexpr u64 kCoverPeriod = kCoverRoot * kCoverRoot;
constexpr u64 kCoverSize = 2 * kCoverRoot - 1;

u64 cover_position(u64 index) {
  const u64 member = index % kCoverSize;
  return index / kCoverSize * kCoverPeriod +
         (member < kCoverRoot ? member : (member - kCoverRoot + 1) * kCoverRoot);
}

/// How many sampled positions lie before this one.
u64 cover_index(u64 position) {
  const u64 offset = position % kCoverPeriod;
  return position / kCoverPeriod * kCoverSize +
         (offset < kCoverRoot ? offset : kCoverRoot + (offset - 1) / kCoverRoot);
}

/// After so many bases, both suffixes are at sampled positions.
u64 steps_to_cover(u64 first, u64 second) { return ((first - second) % kCoverRoot - first) % kCoverPeriod; }

/// Without `ranks` it orders suffixes by their first kCoverPeriod bases, at the least.
struct SuffixOrder {
  const u64* text;
  u64 bases;
  const u32* ranks;

  /// Of two suffixes that agree in their first `depth` bases, by those up to `end` or a few more.
  int compare(u64 first, u64 second, u64 depth, u64 end) const {
    for (; depth < end; depth += 32) {
      const u64 ours = kernels::window(text, first + depth);
      const u64 theirs = kernels::window(text, second + depth);
      if (ours != theirs) return ours < theirs ? -1 : 1;
    }
    return 0;
  }

  bool less(u64 first, u64 second, u64 depth) const {
    const u64 steps = ranks == nullptr ? kCoverPeriod : steps_to_cover(first, second);
    const int order = compare(first, second, depth, steps);
    if (order != 0 || ranks == nullptr) return order < 0;
    if (std::max(first, second) + steps >= bases) return first > second;
    return ranks[cover_index(first + steps)] < ranks[cover_index(second + steps)];
  }
};

/// Sorts suffixes that agree in their first `depth` bases. An item is 16 bases above a position.
class BucketSorter {
 public:
  BucketSorter(const SuffixOrder& order, std::size_t most_items, const Execution& execution)
      : order_(order), most_items_(most_items), execution_(execution) {}

  void sort(std::span<u32> positions, u64 depth) {
    // What is too large for the items is cut in place, by a three-way quicksort on 32 bases.
    for (; positions.size() > most_items_ && depth < kCoverPeriod; depth += 32) {
      throw_if_cancelled(execution_);
      const auto key = [&](u32 position) { return kernels::window(order_.text, position + depth); };
      const u64 pivot = key(positions[random_words(depth, positions.size())[0] % positions.size()]);
      const auto rest = std::ranges::partition(positions, [&](u32 each) { return key(each) < pivot; });
      const auto above = std::ranges::partition(rest, [&](u32 each) { return key(each) == pivot; });
      sort({positions.begin(), rest.begin()}, depth);
      sort(above, depth);
      positions = {rest.begin(), above.begin()};
    }
    if (positions.size() > most_items_) return sort_by_comparing(positions, depth);
    if (!items_) items_ = allocate_zeroed<u64>(2 * most_items_);
    const std::span items(items_.get(), positions.size());
    std::ranges::copy(positions, items.begin());
    sort_items(items, depth);
    std::ranges::transform(items, positions.begin(), [](u64 item) { return static_cast<u32>(item); });
  }

 private:
  template <class Item>
  void sort_by_comparing(std::span<Item> items, u64 depth) const {
    if (order_.ranks == nullptr && depth >= kCoverPeriod) return;
    std::sort(items.begin(), items.end(), [&](Item first, Item second) {
      return order_.less(static_cast<u32>(first), static_cast<u32>(second), depth);
    });
  }

  void sort_items(std::span<u64> items, u64 depth) {
    if (items.size() <= 4 || depth >= kCoverPeriod) return sort_by_comparing(items, depth);
    constexpr std::size_t kAhead = 24;
    u64 any = 0;
    u64 all = ~u64{0};
    for (std::size_t index = 0; index < items.size(); ++index) {
      if (index + kAhead < items.size())
        __builtin_prefetch(order_.text + (static_cast<u32>(items[index + kAhead]) + depth) / 32);
      const auto position = static_cast<u32>(items[index]);
      items[index] = (kernels::window(order_.text, position + depth) & kernels::leading(16)) | position;
      any |= items[index];
      all &= items[index];
    }
    if ((any ^ all) >> 32 != 0) sort_by_key(items);
    for (std::size_t first = 0, end = 1; first < items.size(); first = end++) {
      while (end < items.size() && items[end] >> 32 == items[first] >> 32) ++end;
      if (end - first > 1) sort_items(items.subspan(first, end - first), depth + 16);
    }
  }

  void sort_by_key(std::span<u64> items) const {
    if (items.size() < 64) return std::sort(items.begin(), items.end());
    std::array<std::array<u32, 256>, 4> places{};
    for (const u64 item : items) {
#pragma GCC unroll 4
      for (unsigned digit = 0; digit < 4; ++digit) ++places[digit][item >> (32 + 8 * digit) & 0xFF];
    }
    std::span<u64> spare(items_.get() + most_items_, items.size());
    for (unsigned digit = 0; digit < 4; ++digit) {
      std::exclusive_scan(places[digit].begin(), places[digit].end(), places[digit].begin(), 0U);
      for (const u64 item : items) spare[places[digit][item >> (32 + 8 * digit) & 0xFF]++] = item;
      std::swap(items, spare);
    }
  }

  SuffixOrder order_;
  std::size_t most_items_;
  const Execution& execution_;
  std::shared_ptr<u64[]> items_;
};

/// Fills `sorted` with `position_of` each of its indexes, in order.
template <class PositionOf>
void sort_positions(const SuffixOrder& order, PositionOf position_of, std::span<u32> sorted,
                    std::string_view stage, const Execution& execution) {
  const u64 count = sorted.size();
  const auto workers = static_cast<unsigned>(std::clamp<u64>(count >> 16, 1, thread_count(execution)));
  // Buckets of some ten thousand suffixes, but no more than can be written to at once.
  const u64 depth = std::clamp<u64>(std::bit_width(count >> 14) / 2, 1, 7);
  const std::size_t buckets = std::size_t{1} << 2 * depth;
  const auto for_each_position = [&](std::size_t slice, auto visit) {
    for (u64 index = count * slice / workers, end = count * (slice + 1) / workers; index < end; ++index) {
      if (index % (1 << 24) == 0) throw_if_cancelled(execution);
      const u64 position = position_of(index);
      visit(static_cast<u32>(position), kernels::window(order.text, position) >> (64 - 2 * depth));
    }
  };

  std::vector places(workers, std::vector<u32>(buckets));
  parallel_for(workers, workers, [&](std::size_t slice, unsigned) {
    for_each_position(slice, [sizes = places[slice].data()](u32, u64 bucket) { ++sizes[bucket]; });
  });
  u32 total = 0;
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    for (std::vector<u32>& slice : places) total += std::exchange(slice[bucket], total);
  }
  parallel_for(workers, workers, [&](std::size_t slice, unsigned) {
    for_each_position(slice, [&sorted, next = places[slice].data()](u32 position, u64 bucket) {
      u32* const place = sorted.data() + next[bucket]++;
      *place = position;
      __builtin_prefetch(place + 16, 1);
    });
  });

  const std::vector<u32>& ends = places.back();
  const std::size_t most_items = std::clamp<u64>(order.bases / 64 / workers, 64, 1 << 20);
  std::vector<BucketSorter> sorters(workers, {order, most_items, execution});
  Progress progress(execution, stage, count);
  parallel_for(workers, buckets, [&](std::size_t bucket, unsigned worker) {
    const u32 first = bucket == 0 ? 0 : ends[bucket - 1];
    sorters[worker].sort(sorted.subspan(first, ends[bucket] - first), depth);
    progress.advance(ends[bucket] - first);
  });
}

/// By `cover_index`. While suffixes tie, the rank of each is the place of the first of them.
std::shared_ptr<u32[]> rank_cover(const u64* text, u32 bases, const Execution& execution) {
  const u64 count = cover_index(bases);
  const SuffixOrder order{text, bases, nullptr};
  const auto sorted = allocate_zeroed<u32>(count);
  sort_positions(
      order, [](u64 index) { return cover_position(index); }, {sorted.get(), count}, "Sorting a sample",
      execution);

  auto ranks = allocate_zeroed<u32>(count);
  std::vector<std::pair<u32, u32>> ties;
  const auto rank_places = [&](u32 first, u32 end, auto ties_with_last) {
    for (u32 place = first; place < end; first = place) {
      for (++place; place < end && ties_with_last(place);) ++place;
      for (u32 each = first; each < place; ++each) ranks.get()[cover_index(sorted.get()[each])] = first;
      if (place - first > 1) ties.emplace_back(first, place);
    }
  };
  rank_places(0, static_cast<u32>(count), [&](u32 place) {
    if (place + 16 < count) __builtin_prefetch(text + sorted.get()[place + 16] / 32);
    return order.compare(sorted.get()[place - 1], sorted.get()[place], 0, kCoverPeriod) == 0;
  });

  std::vector<u64> items;
  for (u64 depth = kCoverPeriod; !ties.empty(); depth *= 2) {
    throw_if_cancelled(execution);
    for (const auto& tie : std::exchange(ties, {})) {
      const std::span positions(sorted.get() + tie.first, tie.second - tie.first);
      items.resize(positions.size());
      std::ranges::transform(positions, items.begin(), [&](u64 position) {
        const u64 key = position + depth < bases ? count + ranks.get()[cover_index(position + depth)]
                                                 : count - 1 - cover_index(position);
        return key << 32 | position;
      });
      std::sort(items.begin(), items.end());
      std::ranges::transform(items, positions.begin(), [](u64 item) { return static_cast<u32>(item); });
      rank_places(tie.first, tie.second, [&](u32 place) {
        return items[place - tie.first] >> 32 == items[place - tie.first - 1] >> 32;
      });
    }
  }
  return ranks;
}

}  // namespace

std::shared_ptr<u32[]> sort_suffixes(const u64* text, u32 bases, const Execution& execution) {
  const std::shared_ptr<u32[]> ranks = rank_cover(text, bases, execution);
  auto sorted = allocate_zeroed<u32>(std::size_t{bases} + 16);
  sort_positions({text, bases, ranks.get()}, std::identity(), {sorted.get(), bases}, "Sorting", execution);
  return sorted;
}

}  // namespace tracta::dna
