// A seed's rows come from the table, and are narrowed by the tags in their entries. Only where many rows are
// left, in repeats, does a bisection compare it with the text.
#include <algorithm>

#include "dna/host_finder.hpp"

namespace tracta::dna {
namespace {

class SuffixArrayFinder final : public HostFinder<SuffixArrayFinder> {
 public:
  SuffixArrayFinder(const FinderContext& context, std::size_t width)
      : HostFinder(context, width), seeds_(width), buckets_(width) {}

  void seed(u32 query, u32 number, const Piece& piece) {
    const u64 key =
        kernels::window(context_.queries.bases_of(query), piece.start) & kernels::leading(piece.length);
    for (const u64 variant : variants_of(piece)) {
      expect_rows(key ^ variant, piece.length);
      seeds_.push({key ^ variant, query, number, piece.length});
      if (seeds_.size() == width_) look_up();
    }
  }

  void drain() {
    look_up();
    while (!bisections_.empty()) bisect();
  }

 private:
  /// So few rows are cheaper to try than to bisect.
  static constexpr u32 kFewRows = 4;
  static constexpr u32 kScannedRows = 32;

  struct Seed {
    u64 key;
    u32 query;
    u32 piece;
    u32 length;
    u32 first = 0;
    u32 end = 0;
  };

  /// Once a row has matched, the search goes on for each end of the matches by itself.
  enum class Goal : u8 { any_match, first_match, last_match };

  struct Bisection {
    Seed seed;
    Goal goal;

    u32 middle() const { return seed.first + (seed.end - seed.first) / 2; }
  };

  [[gnu::flatten, gnu::noinline]] void look_up() {
    for (Seed seed : seeds_.take()) {
      std::tie(seed.first, seed.end) = rows_of(seed.key, seed.length);
      if (seed.first >= seed.end) continue;
      __builtin_prefetch(part_.entries + seed.first);
      __builtin_prefetch(part_.entries + seed.end - 1);
      buckets_.push(seed);
    }
    for (Seed seed : buckets_.take()) {
      if (2 * seed.length > part_.shape.table_bits) narrow_by_tags(seed);
      if (seed.length <= kernels::resolved_bases(part_.shape)) {
        propose_rows(seed, seed.first, seed.end);
      } else {
        go_on({seed, Goal::any_match});
      }
    }
    while (bisections_.size() >= width_) bisect();
  }

  void narrow_by_tags(Seed& seed) const {
    const u32 lowest = kernels::tag_of(part_.shape, seed.key);
    const u32 highest = kernels::tag_of(part_.shape, seed.key | ~kernels::leading(seed.length)) |
                        kernels::position_mask(part_.shape);
    const std::span entries(part_.entries + seed.first, seed.end - seed.first);
    u32 below = 0;
    u32 not_above = 0;
    if (entries.size() <= kScannedRows) {
      file_.need(entries.data(), entries.size());
      for (const u32 entry : entries) {
        below += entry < lowest ? 1 : 0;
        not_above += entry <= highest ? 1 : 0;
      }
    } else {
      // Both bisections advance together and without branches, so their accesses overlap.
      for (auto left = static_cast<u32>(entries.size()); left > 0; left /= 2) {
        below += file_.need(&entries[below + (left - 1) / 2]) < lowest ? left - left / 2 : 0;
        not_above += file_.need(&entries[not_above + (left - 1) / 2]) <= highest ? left - left / 2 : 0;
      }
    }
    seed.end = seed.first + not_above;
    seed.first += below;
  }

  void go_on(const Bisection& bisection) {
    const Seed& seed = bisection.seed;
    if (seed.end - seed.first <= kFewRows) return propose_rows(seed, seed.first, seed.end);
    file_.expect(part_.entries + bisection.middle());
    bisections_.push_back(bisection);
  }

  u32 position_at(u32 row) const {
    return std::min(part_.entries[row] & kernels::position_mask(part_.shape), part_.shape.rows - 1);
  }

  /// One step of each.
  [[gnu::noinline]] void bisect() {
    std::swap(bisections_, stepping_);
    bisections_.clear();
    for (const Bisection& bisection : stepping_)
      __builtin_prefetch(file_.text() + (part_.shape.first + position_at(bisection.middle())) / 32);
    for (const Bisection& bisection : stepping_) {
      const Seed& seed = bisection.seed;
      const u32 middle = bisection.middle();
      const u32 position = position_at(middle);
      file_.need_text(part_.shape.first + position, std::min(seed.length, part_.shape.rows - position));
      const int order =
          kernels::compare_suffix(file_.text(), part_.shape, position, context_.queries.bases_of(seed.query),
                                  context_.queries.plan_of(seed.query).piece[seed.piece].start, seed.length);
      Bisection lower = bisection;
      Bisection upper = bisection;
      lower.seed.end = middle;
      upper.seed.first = middle + 1;
      if (order != 0) {
        go_on(order < 0 ? upper : lower);
        continue;
      }
      propose_rows(seed, bisection.goal == Goal::last_match ? seed.first : middle,
                   bisection.goal == Goal::first_match ? seed.end : middle + 1);
      if (bisection.goal != Goal::last_match) go_on({lower.seed, Goal::first_match});
      if (bisection.goal != Goal::first_match) go_on({upper.seed, Goal::last_match});
    }
  }

  void propose_rows(const Seed& seed, u32 first, u32 end) {
    if (first >= end) return;
    file_.need(part_.entries + first, end - first);
    const u32 piece_start = context_.queries.plan_of(seed.query).piece[seed.piece].start;
    const u32 read_length = context_.queries.read_of(seed.query).length;
    const u32 mask = kernels::position_mask(part_.shape);
    for (u32 row = first; row < end && !is_full(); ++row)
      propose(seed.query, seed.piece, piece_start, read_length, part_.entries[row] & mask);
  }

  Stage<Seed> seeds_;
  Stage<Seed> buckets_;
  std::vector<Bisection> bisections_;
  std::vector<Bisection> stepping_;
};

}  // namespace

std::unique_ptr<Finder> suffix_array_finder(const FinderContext& context, std::size_t width) {
  return std::make_unique<SuffixArrayFinder>(context, width);
}

}  // namespace tracta::dna
