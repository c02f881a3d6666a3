#include "mri/tracking/gradient_check.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <numeric>
#include <optional>
#include <span>

#include "base/core/progress.hpp"
#include "base/core/threads.hpp"
#include "base/math/algebra.hpp"
#include "mri/tracking/check_field.hpp"
#include "mri/tracking/fibre_survival.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

/// The seeds double from the first number to the second.
constexpr std::size_t kFirstSeeds = 128;
constexpr std::size_t kMostSeeds = 2048;

/// By how much one variant's fibres must be longer than another's.
struct Margin {
  double ratio;
  /// In standard errors, between blocks of the scan. Neighbouring seeds share their fibres, so they are not
  /// separate evidence.
  double errors_by_place;
  /// The same between seeds of different directions. One straight bundle, or the artefact of one bad
  /// volume, has a single direction, and its shape alone can favour a wrong table.
  double errors_by_direction;
};

/// A winner's over each of the others. On whole heads the right table leads by 1.4 or more. Artefacts and
/// chance lift several wrong tables at once, so that none of them stands out by this much.
constexpr Margin kLead{1.25, 3, 0};
/// A winner's over the table as given, before that is changed.
constexpr Margin kMend{1.3, 4, 2};
/// The same where one rival stays close to the best, which is weaker evidence.
constexpr Margin kDoubt{1.3, 5, 3};
/// A standard error means nothing with fewer groups. Bundles in one plane reach too few of the directions.
constexpr std::size_t kLeastPlaces = 8;
constexpr std::size_t kLeastDirections = 10;

/// On an oblique scan, variants of different frames can lie so close that none could clearly lead the others.
constexpr double kNearDegrees = 40;
/// A variant's over a near one. They share most fibres, so that a small gain is sure.
constexpr Margin kFiner{1.02, 2, 0};
/// The same over the table as given, before that is changed.
constexpr Margin kTurn{1.12, 5, 3};
/// Closer variants than this need not be told apart. The plainer fault is then the likelier.
constexpr double kHarmlessDegrees = 12;

constexpr std::size_t kGiven = 0;

/// Which of a cube's 13 axes, through its faces, edges and corners, lies nearest to a direction.
std::uint8_t direction_group(const Vec3& direction) {
  const double largest = std::max({std::abs(direction[0]), std::abs(direction[1]), std::abs(direction[2])});
  int code = 0;
  for (const double part : direction)
    code = 3 * code + (std::abs(part) < 0.45 * largest ? 0 : part > 0 ? 1 : -1);
  return static_cast<std::uint8_t>(std::abs(code) - 1);
}

/// The fibres of every variant so far, all from the same seeds.
class Contest {
 public:
  Contest(const Image& tensor, const Mat3& frame, const Execution& execution)
      : execution_(execution),
        field_(tensor, execution),
        to_table_(inverse(frame)),
        variants_(gradient_variants(frame, tensor.grid)),
        records_(variants_.size()) {
    // A table that leads the plain variants is within a small turn of the right one, so the rest can wait.
    for (std::size_t index = 0; index < variants_.size(); ++index) {
      if (index < kPlainVariants || are_near(index, kGiven)) entrants_.push_back(index);
    }
  }

  std::size_t seeds() const { return seeds_.size(); }
  const GradientVariant& variant(std::size_t index) const { return variants_[index]; }
  double length(std::size_t index) const { return variants_[index].mean_length_mm; }
  double degrees(std::size_t a, std::size_t b) const { return degrees_between(variants_[a], variants_[b]); }
  bool are_near(std::size_t a, std::size_t b) const { return degrees(a, b) < kNearDegrees; }
  /// The variants that are traced, plainest first.
  const std::vector<std::size_t>& entrants() const { return entrants_; }

  /// Doubles the seeds. False once there are no more.
  bool advance() {
    const std::size_t before = seeds();
    add_seeds();
    trace();
    return seeds() > before;
  }

  void enter_all() {
    entrants_.resize(variants_.size());
    std::iota(entrants_.begin(), entrants_.end(), std::size_t{0});
    trace();
  }

  bool beats(std::size_t winner, std::size_t loser, const Margin& margin) const {
    const double gain = std::log(variants_[winner].mean_length_mm / variants_[loser].mean_length_mm);
    const Record& a = records_[winner];
    const Record& b = records_[loser];
    return gain > std::log(margin.ratio) &&
           gain / jackknife_error(a.by_place, b.by_place, kLeastPlaces) >= margin.errors_by_place &&
           gain / jackknife_error(a.by_direction, b.by_direction, kLeastDirections) >=
               margin.errors_by_direction;
  }

  /// The longest of the entrants that are near none of these.
  std::size_t longest(std::initializer_list<std::size_t> apart_from = {}) const {
    std::optional<std::size_t> best;
    for (const std::size_t index : entrants_) {
      if (best && length(index) <= length(*best)) continue;
      if (std::ranges::none_of(apart_from, [&](std::size_t other) { return are_near(index, other); }))
        best = index;
    }
    return best.value_or(kGiven);
  }

  /// Whether it clearly leads all entrants but those near it, and those near `rival`.
  bool leads(std::size_t winner, std::size_t rival) const {
    return std::ranges::all_of(entrants_, [&](std::size_t other) {
      return are_near(other, winner) || are_near(other, rival) || beats(winner, other, kLead);
    });
  }
  bool leads(std::size_t winner) const { return leads(winner, winner); }

  /// In radians a step.
  double turning(std::size_t variant) const {
    const CheckFibres& fibres = records_[variant].fibres;
    return fibres.turning / static_cast<double>(std::max<std::size_t>(fibres.turns, 1));
  }

 private:
  struct Record {
    CheckFibres fibres;
    std::vector<double> by_place;
    std::vector<double> by_direction;
  };

  /// Each entrant's fibres from the seeds that it has not had.
  void trace() {
    parallel_for(thread_count(execution_), entrants_.size(), [&](std::size_t entrant, unsigned) {
      throw_if_cancelled(execution_);
      GradientVariant& variant = variants_[entrants_[entrant]];
      Record& record = records_[entrants_[entrant]];
      const auto added = std::span(seeds_).subspan(record.fibres.fates.size() / 2);
      if (added.empty()) return;
      field_.trace(added, variant.world_change, execution_.device == "reference", record.fibres);
      record.by_place = jackknifed_log_steps(record.fibres.fates, places_);
      record.by_direction = jackknifed_log_steps(record.fibres.fates, directions_);
      variant.mean_length_mm = 2 * field_.step_mm() * mean_steps(record.fibres.fates);
    });
  }

  /// No direction may take much more than its share, or an artefact that fills the image would drown the
  /// brain.
  void add_seeds() {
    wanted_ = std::max(2 * wanted_, kFirstSeeds);
    for (std::size_t offered = 0; wanted_ <= kMostSeeds && seeds() < wanted_ && offered < 2 * wanted_;
         ++offered) {
      const std::optional<CheckSeed> seed = field_.next_seed();
      if (!seed) break;
      const std::uint8_t group = direction_group(to_table_ * seed->direction);
      if (seeds_by_direction_[group] >= wanted_ / 7) continue;
      ++seeds_by_direction_[group];
      places_.insert(places_.end(), 2, seed->block);
      directions_.insert(directions_.end(), 2, group);
      seeds_.push_back(*seed);
    }
  }

  const Execution& execution_;
  CheckField field_;
  Mat3 to_table_;
  std::vector<GradientVariant> variants_;
  std::vector<Record> records_;
  std::vector<std::size_t> entrants_;
  std::vector<CheckSeed> seeds_;
  std::size_t wanted_ = 0;
  std::array<std::size_t, 13> seeds_by_direction_{};
  /// The groups of each half fibre.
  std::vector<std::uint8_t> places_;
  std::vector<std::uint8_t> directions_;
};

struct Outcome {
  GradientVerdict verdict = GradientVerdict::unclear;
  bool given_is_beaten = false;
  std::size_t chosen = kGiven;
};

/// The outcome, where more seeds are not needed for it. No table is called wrong before all are traced.
std::optional<Outcome> early_outcome(Contest& contest) {
  if (contest.leads(kGiven) && contest.length(contest.longest()) < 1.05 * contest.length(kGiven))
    return Outcome{GradientVerdict::right};
  if (contest.seeds() < kMostSeeds / 4) return std::nullopt;
  contest.enter_all();
  const std::size_t best = contest.longest();
  const std::size_t third = contest.longest({best, contest.longest({best})});
  if (contest.length(best) < 1.1 * contest.length(third)) return Outcome{};
  return std::nullopt;
}

/// Which of the variants near the best is the right table, if the fibres can tell.
std::optional<std::size_t> choice_near(const Contest& contest, std::size_t best) {
  std::vector<std::size_t> level;
  std::ranges::copy_if(contest.entrants(), std::back_inserter(level), [&](std::size_t index) {
    return contest.are_near(index, best) && !contest.beats(best, index, kFiner);
  });
  const auto is_harmless = [&](std::size_t other) {
    return contest.degrees(level.front(), other) < kHarmlessDegrees;
  };
  if (!std::ranges::all_of(level, is_harmless)) return std::nullopt;
  return level.front();
}

Outcome final_outcome(const Contest& contest) {
  const std::size_t best = contest.longest();
  const bool is_turn = contest.are_near(best, kGiven);
  if (contest.leads(best) && contest.beats(best, kGiven, is_turn ? kTurn : kMend)) {
    const std::optional<std::size_t> choice = choice_near(contest, best);
    return {choice ? GradientVerdict::wrong : GradientVerdict::unclear, true, choice.value_or(kGiven)};
  }
  if (is_turn) return {contest.leads(kGiven) ? GradientVerdict::right : GradientVerdict::unclear};
  // Fibres that cross a thin layer, as in a cortex, are short but straight. Two wrong tables then tie, by
  // leading them round within it.
  const bool given_is_straighter = contest.turning(kGiven) < 0.9 * contest.turning(best);
  return {.given_is_beaten = contest.leads(best, contest.longest({best})) && !given_is_straighter &&
                             contest.beats(best, kGiven, kDoubt)};
}

}  // namespace

GradientCheck check_gradients(const Image& tensor, const Mat3& frame, const Execution& execution,
                              CheckDepth depth) {
  validate_image(tensor, 6, "a tensor image");
  Progress progress(execution, "Checking gradients", 1);
  Contest contest(tensor, frame, execution);
  std::optional<Outcome> early;
  while ((!early || depth == CheckDepth::full) && contest.advance()) {
    if (!early) early = early_outcome(contest);
  }
  if (!early || depth == CheckDepth::full) contest.enter_all();
  progress.advance(1);
  const Outcome outcome = early ? *early : contest.seeds() > 0 ? final_outcome(contest) : Outcome{};

  std::vector<std::size_t> order = contest.entrants();
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t index) { return contest.length(index); });
  const auto place_of = [&](std::size_t index) {
    return static_cast<std::size_t>(std::ranges::find(order, index) - order.begin());
  };
  GradientCheck check{.given = place_of(kGiven),
                      .chosen = place_of(outcome.chosen),
                      .verdict = outcome.verdict,
                      .given_is_beaten = outcome.given_is_beaten,
                      .seeds = contest.seeds()};
  for (const std::size_t index : order) check.ranking.push_back(contest.variant(index));
  const std::size_t best = outcome.verdict == GradientVerdict::unclear ? order.front() : outcome.chosen;
  if (check.seeds > 0) check.lead = contest.length(best) / contest.length(contest.longest({best}));
  return check;
}

}  // namespace tracta::mri
