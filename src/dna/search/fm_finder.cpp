// Backward search from the end of each piece, which branches while errors are left. Once a range has few
// rows, each is walked back to a sampled one. The walk reads the bases before the match as it goes, so most
// false rows end within a step or two, and are never located.
#include <algorithm>

#include "dna/search/host_finder.hpp"

namespace tracta::dna {
namespace {

class FmFinder final : public HostFinder<FmFinder> {
 public:
  explicit FmFinder(const FinderContext& context)
      : HostFinder(context), seeds_(kStageItems), walks_(2 * kStageItems), sampled_(2 * kStageItems) {}

  void seed(u32 query, u32 number, const Piece& piece) {
    const u32 end = piece.start + piece.length;
    const u32 bases = std::min(piece.length, part_.shape.table_bits / 2);
    const Queries& queries = context_.queries;
    const u64 key = kernels::window(queries.bases_of(query), end - bases) & kernels::leading(bases);
    Match match{.query = query,
                .first_word = kernels::query_word(queries.read_of(query), query),
                .at = static_cast<std::int16_t>(end - bases),
                .floor = static_cast<std::int16_t>(end - std::min(end, PART_MARGIN)),
                .piece_start = static_cast<std::int16_t>(piece.start),
                .piece = static_cast<u8>(number),
                .held_back = static_cast<u8>(queries.plans().mismatches() - piece.errors)};
    for (const u64 variant : variants_of(piece)) {
      match.spare =
          static_cast<int>(queries.plans().mismatches() - kernels::count_ones(kernels::differing(variant)));
      expect_rows(key ^ variant, bases);
      seeds_.push({match, key ^ variant, bases});
      if (seeds_.size() == kStageItems) look_up();
    }
  }

  void drain() {
    look_up();
    while (!ranges_.empty()) extend();
    while (walks_.size() > 0) walk();
  }

 private:
  /// The rows whose suffixes start with the read from `at` to the end of a piece, with some substitutions.
  struct Match {
    u32 first;
    u32 end;
    u32 query;
    u32 first_word;
    /// The mismatches that are left.
    int spare;
    /// A walk takes it below 0.
    std::int16_t at;
    /// Bases before this one are not compared: the read has none, or the part's margin may not.
    std::int16_t floor;
    std::int16_t piece_start;
    u8 piece;
    /// Of the mismatches, those that only the bases before the piece may use.
    u8 held_back;

    /// Of the base before `at`.
    int errors_allowed() const { return spare - (at > piece_start ? held_back : 0); }
  };

  struct Seed {
    Match match;
    u64 key;
    u32 bases;
  };

  const RankBlock* block_of(u32 row) const { return part_.blocks + row / RANK_BLOCK_ROWS; }

  u32 wanted_base(const Match& match) const {
    return kernels::base_at(context_.queries.words().data() + match.first_word, match.at - 1);
  }

  [[gnu::flatten, gnu::noinline]] void look_up() {
    for (Seed seed : seeds_.take()) {
      std::tie(seed.match.first, seed.match.end) = rows_of(seed.key, seed.bases);
      go_on(seed.match);
    }
    while (ranges_.size() >= kStageItems) extend();
  }

  void go_on(Match match) {
    if (match.first >= match.end) return;
    if (match.end - match.first > kFewRows && match.at > match.floor) {
      file_.expect(block_of(match.first));
      file_.expect(block_of(match.end));
      ranges_.push_back(match);
      return;
    }
    for (; match.first < match.end && is_wanted(match.query); ++match.first) {
      file_.expect(block_of(match.first));
      walks_.push(match);
      while (walks_.size() == 2 * kStageItems) walk();
    }
  }

  /// One base more for the newest ranges. Going deep first keeps their number small.
  [[gnu::flatten, gnu::noinline]] void extend() {
    const std::size_t waiting = ranges_.size() - std::min(ranges_.size(), 2 * kStageItems);
    extending_.assign(ranges_.begin() + static_cast<std::ptrdiff_t>(waiting), ranges_.end());
    ranges_.resize(waiting);
    for (const Match& match : extending_) {
      if (!is_wanted(match.query)) continue;
      const u32 wanted = wanted_base(match);
      const auto try_base = [&](u32 base) {
        Match next = match;
        next.first = kernels::step_back(block_of(match.first), part_.shape, match.first, base);
        next.end = kernels::step_back(block_of(match.end), part_.shape, match.end, base);
        next.spare -= base == wanted ? 0 : 1;
        --next.at;
        go_on(next);
      };
      const u32 choices = match.errors_allowed() > 0 ? 4 : 1;
      for (u32 change = 0; change < choices; ++change) try_base(wanted ^ change);
    }
  }

  /// One step of each walk.
  [[gnu::flatten, gnu::noinline]] void walk() {
    for (Match match : walks_.take()) {
      const u32 row = match.first;
      if (row == kernels::sampled_row(row / ROWS_PER_SAMPLE)) {
        file_.expect(part_.samples + row / ROWS_PER_SAMPLE);
        sampled_.push(match);
        if (sampled_.size() == kStageItems) locate();
        continue;
      }
      if (row == part_.shape.first_base_row) {
        propose_at(match, 0);
        continue;
      }
      const u32 base = kernels::base_before(block_of(row), row);
      if (match.at > match.floor && base != wanted_base(match)) {
        if (match.errors_allowed() == 0) continue;
        --match.spare;
      }
      if (--match.at < -LONGEST_WALK) throw file_.damage("a row leads to no position");
      match.first = kernels::step_back(block_of(row), part_.shape, row, base);
      file_.expect(block_of(match.first));
      walks_.push(match);
    }
    if (walks_.size() == 0) locate();
  }

  [[gnu::noinline]] void locate() {
    for (const Match& match : sampled_.take())
      propose_at(match, part_.samples[match.first / ROWS_PER_SAMPLE]);
  }

  /// `position` is that of the match's row.
  void propose_at(const Match& match, std::int64_t position) {
    const std::int64_t piece_position = position + match.piece_start - match.at;
    if (piece_position < 0) return;
    propose(match.query, match.piece, static_cast<u32>(match.piece_start),
            context_.queries.read_of(match.query).length, static_cast<u64>(piece_position));
  }

  static constexpr u32 kFewRows = 2;

  Stage<Seed> seeds_;
  std::vector<Match> ranges_;
  std::vector<Match> extending_;
  Stage<Match> walks_;
  Stage<Match> sampled_;
};

}  // namespace

std::unique_ptr<Finder> fm_finder(const FinderContext& context) {
  return std::make_unique<FmFinder>(context);
}

}  // namespace tracta::dna
