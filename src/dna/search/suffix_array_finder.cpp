// A seed's rows come from the table, and are narrowed by the tags in their entries. Only where many rows are
// left, in repeats, does a bisection compare it with the text.
#include <algorithm>

#include "dna/search/host_finder.hpp"

namespace tracta::dna {
namespace {

class SuffixArrayFinder final : public HostFinder<SuffixArrayFinder> {
 public:
  explicit SuffixArrayFinder(const FinderContext& context)
      : HostFinder(context), seeds_(kStageItems), buckets_(kStageItems) {}

  void seed(u32 query, u32 number, const Piece& piece) {
    const u64 key =
        kernels::window(context_.queries.bases_of(query), piece.start) & kernels::leading(piece.length);
    for (const u64 variant : variants_of(piece)) {
      expect_rows(key ^ variant, piece.length);
      seeds_.push({key ^ variant, query, number, piece.length});
      if (seeds_.size() == kStageItems) look_up();
    }
  }

  void drain() {
    look_up();
    while (!tag_searches_.empty()) search_tags();
    while (!bisections_.empty()) bisect();
  }

 private:
  /// So few rows are cheaper to try than to bisect.
  static constexpr u32 kFewRows = 4;
  static constexpr u32 kScannedRows = 12;

  struct Seed {
    u64 key;
    u32 query;
    u32 piece;
    u32 length;
    u32 first = 0;
    u32 end = 0;
  };

  /// Each end of the seed's rows is still up to `left` rows before its place. `lowest` and `highest` are
  /// entries.
  struct TagSearch {
    Seed seed;
    u32 lowest;
    u32 highest;
    u32 left;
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
    for (const Seed& seed : buckets_.take()) open_bucket(seed);
    while (tag_searches_.size() >= kStageItems) search_tags();
    while (bisections_.size() >= kStageItems) bisect();
  }

  void open_bucket(const Seed& seed) {
    if (2 * seed.length <= part_.shape.table_bits) return propose_rows(seed, seed.first, seed.end);
    const u32 highest = kernels::tag_of(part_.shape, seed.key | ~kernels::leading(seed.length));
    TagSearch search{seed, kernels::tag_of(part_.shape, seed.key),
                     highest | kernels::position_mask(part_.shape), seed.end - seed.first};
    search.seed.end = seed.first;
    go_on(search);
  }

  void go_on(TagSearch search) {
    Seed& seed = search.seed;
    if (search.left > kScannedRows) {
      file_.expect(part_.entries + seed.first + (search.left - 1) / 2);
      file_.expect(part_.entries + seed.end + (search.left - 1) / 2);
      tag_searches_.push_back(search);
      return;
    }
    const u32* const lower = part_.entries + seed.first;
    const u32* const upper = part_.entries + seed.end;
    file_.need(lower, search.left);
    file_.need(upper, search.left);
    for (u32 row = 0; row < search.left; ++row) {
      seed.first += static_cast<u32>(lower[row] < search.lowest);
      seed.end += static_cast<u32>(upper[row] <= search.highest);
    }
    if (seed.first >= seed.end) return;
    if (seed.length <= kernels::resolved_bases(part_.shape)) return propose_rows(seed, seed.first, seed.end);
    go_on(Bisection{seed, Goal::any_match});
  }

  /// One step of each, without branches.
  [[gnu::flatten, gnu::noinline]] void search_tags() {
    std::swap(tag_searches_, stepping_tags_);
    tag_searches_.clear();
    for (TagSearch search : stepping_tags_) {
      Seed& seed = search.seed;
      const u32 step = search.left - search.left / 2;
      seed.first += step * static_cast<u32>(part_.entries[seed.first + step - 1] < search.lowest);
      seed.end += step * static_cast<u32>(part_.entries[seed.end + step - 1] <= search.highest);
      search.left /= 2;
      go_on(search);
    }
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
      if (bisection.goal != Goal::last_match) go_on(Bisection{lower.seed, Goal::first_match});
      if (bisection.goal != Goal::first_match) go_on(Bisection{upper.seed, Goal::last_match});
    }
  }

  void propose_rows(const Seed& seed, u32 first, u32 end) {
    if (first >= end) return;
    file_.need(part_.entries + first, end - first);
    const u32 piece_start = context_.queries.plan_of(seed.query).piece[seed.piece].start;
    const u32 read_length = context_.queries.read_of(seed.query).length;
    const u32 mask = kernels::position_mask(part_.shape);
    for (u32 row = first; row < end && is_wanted(seed.query); ++row)
      propose(seed.query, seed.piece, piece_start, read_length, part_.entries[row] & mask);
  }

  Stage<Seed> seeds_;
  Stage<Seed> buckets_;
  std::vector<TagSearch> tag_searches_;
  std::vector<TagSearch> stepping_tags_;
  std::vector<Bisection> bisections_;
  std::vector<Bisection> stepping_;
};

}  // namespace

std::unique_ptr<Finder> suffix_array_finder(const FinderContext& context) {
  return std::make_unique<SuffixArrayFinder>(context);
}

}  // namespace tracta::dna
