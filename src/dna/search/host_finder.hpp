// The CPU's search is bound by the wait for memory. So it is a chain of stages, each with a queue: whoever
// adds to a queue prefetches what the item will need, and the stage runs once the queue is long enough.
#pragma once

#include <utility>

#include "base/core/progress.hpp"
#include "dna/search/finder.hpp"

namespace tracta::dna {

/// So many memory accesses of a stage are under way at once.
inline constexpr std::size_t kStageItems = 64;

/// A queue that never grows past the size that its user has worked out.
template <class T>
class Stage {
 public:
  explicit Stage(std::size_t capacity) : items_(capacity), end_(items_.data()) {}
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  std::size_t size() const { return static_cast<std::size_t>(end_ - items_.data()); }
  void push(const T& item) { *end_++ = item; }
  /// Empties it. While going through the result, one item may be pushed for each that has been read.
  std::span<const T> take() { return {items_.data(), std::exchange(end_, items_.data())}; }

 private:
  std::vector<T> items_;
  T* end_;
};

/// The first and last stages, which both kinds of index share. `Kind` has `seed` and `drain`.
template <class Kind>
class HostFinder : public Finder {
 public:
  bool find() final {
    const Queries& queries = context_.queries;
    for (const Part& part : file_.parts()) {
      part_ = part;
      for (u32 query = 0; query < 2 * queries.reads().size(); query += 3 - context_.strands) {
        if (!is_wanted(query)) continue;
        const SeedPlan& plan = queries.plan_of(query);
        for (u32 piece = 0; piece < plan.pieces; ++piece)
          static_cast<Kind*>(this)->seed(query, piece, plan.piece[piece]);
      }
      static_cast<Kind*>(this)->drain();
    }
    judge_candidates();
    return true;
  }

 protected:
  bool is_wanted(u32 query) const { return context_.collector.wants(query); }

  std::span<const u64> variants_of(const Piece& piece) const {
    return {context_.queries.plans().variants().data() + piece.first_variant, piece.variants};
  }

  /// `key` is the first `bases` of a seed.
  void expect_rows(u64 key, u32 bases) const {
    file_.expect(part_.table + kernels::table_slot(part_.shape, key));
    if (2 * bases < part_.shape.table_bits) file_.expect(slot_after(key, bases));
  }
  /// The rows that share their bits of the table with the seed.
  std::pair<u32, u32> rows_of(u64 key, u32 bases) const {
    return {part_.table[kernels::table_slot(part_.shape, key)],
            std::min(file_.need(slot_after(key, bases)), part_.shape.rows)};
  }

  /// The piece may start at this position of the part.
  void propose(u32 query, u32 piece, u32 piece_start, u32 read_length, u64 position) {
    const u64 start = kernels::read_start(part_.shape, position, piece_start, read_length);
    if (start == NO_PLACE) return;
    __builtin_prefetch(file_.text() + start / 32);
    __builtin_prefetch(file_.text() + (start + std::min(read_length, 224U)) / 32 + 1);
    candidates_.push({start, query, piece});
    if (candidates_.size() == kStageItems) judge_candidates();
  }

  FinderContext context_;
  const IndexFile& file_;
  Part part_{};

 private:
  friend Kind;
  explicit HostFinder(const FinderContext& context)
      : context_(context), file_(context.file), candidates_(kStageItems) {}

  struct Candidate {
    u64 start;
    u32 query;
    u32 piece;
  };

  const u32* slot_after(u64 key, u32 bases) const {
    return part_.table + kernels::table_slot(part_.shape, key | ~kernels::leading(bases)) + 1;
  }

  [[gnu::flatten, gnu::noinline]] void judge_candidates() {
    throw_if_cancelled(context_.execution);
    const Queries& queries = context_.queries;
    const u64* const words = queries.words().data();
    const u32 most_mismatches = queries.plans().mismatches();
    for (const auto& [start, query, piece] : candidates_.take()) {
      const PackedRead& read = queries.read_of(query);
      file_.need_text(start, read.length);
      const u32 mismatches = kernels::judge(file_.text(), start, words, read, query, &queries.plan_of(query),
                                            piece, most_mismatches);
      if (mismatches != NOT_A_HIT) context_.collector.add(query, start, mismatches);
    }
  }

  Stage<Candidate> candidates_;
};

}  // namespace tracta::dna
