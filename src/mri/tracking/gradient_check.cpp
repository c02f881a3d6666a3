#include "mri/tracking/gradient_check.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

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

constexpr std::size_t kGiven = 0;

/// The table as given comes first.
std::vector<GradientVariant> all_variants(const Mat3& frame) {
  std::vector<GradientVariant> variants;
  std::array<std::size_t, 3> source{0, 1, 2};
  do {
    for (const std::size_t flipped : {3, 0, 1, 2}) {
      GradientVariant variant;
      Mat3 change{};
      for (std::size_t axis = 0; axis < 3; ++axis) {
        change[axis][source[axis]] = axis == flipped ? -1 : 1;
        variant.axes += std::string(axis > 0 ? " " : "") + (axis == flipped ? "-" : "") + "xyz"[source[axis]];
      }
      variant.world_change = frame * change * inverse(frame);
      variants.push_back(variant);
    }
  } while (std::ranges::next_permutation(source).found);
  return variants;
}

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
        variants_(all_variants(frame)),
        records_(variants_.size()) {}

  std::size_t seeds() const { return places_.size() / 2; }
  const std::vector<GradientVariant>& variants() const { return variants_; }

  /// Doubles the seeds. False once there are no more.
  bool advance() {
    const std::vector<CheckSeed> added = next_seeds();
    if (added.empty()) return false;
    parallel_for(thread_count(execution_), variants_.size(), [&](std::size_t index, unsigned) {
      throw_if_cancelled(execution_);
      Record& record = records_[index];
      field_.trace(added, variants_[index].world_change, execution_.device == "reference", record.fibres);
      record.by_place = jackknifed_log_steps(record.fibres.fates, places_);
      record.by_direction = jackknifed_log_steps(record.fibres.fates, directions_);
      variants_[index].mean_length_mm = 2 * field_.step_mm() * mean_steps(record.fibres.fates);
    });
    return true;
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

  /// How many of the other variants this one does not clearly lead.
  std::size_t rivals(std::size_t variant) const {
    std::size_t count = 0;
    for (std::size_t other = 0; other < variants_.size(); ++other)
      count += other != variant && !beats(variant, other, kLead) ? 1 : 0;
    return count;
  }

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

  /// No direction may take much more than its share, or an artefact that fills the image would drown the
  /// brain.
  std::vector<CheckSeed> next_seeds() {
    wanted_ = std::max(2 * wanted_, kFirstSeeds);
    std::vector<CheckSeed> added;
    for (std::size_t offered = 0; wanted_ <= kMostSeeds && seeds() < wanted_ && offered < 2 * wanted_;
         ++offered) {
      const std::optional<CheckSeed> seed = field_.next_seed();
      if (!seed) break;
      const std::uint8_t group = direction_group(to_table_ * seed->direction);
      if (seeds_by_direction_[group] >= wanted_ / 7) continue;
      ++seeds_by_direction_[group];
      places_.insert(places_.end(), 2, seed->block);
      directions_.insert(directions_.end(), 2, group);
      added.push_back(*seed);
    }
    return added;
  }

  const Execution& execution_;
  CheckField field_;
  Mat3 to_table_;
  std::vector<GradientVariant> variants_;
  std::vector<Record> records_;
  std::size_t wanted_ = 0;
  std::array<std::size_t, 13> seeds_by_direction_{};
  /// The groups of each half fibre.
  std::vector<std::uint8_t> places_;
  std::vector<std::uint8_t> directions_;
};

/// The verdict, where more seeds are not needed for it. No table is called wrong before all are traced.
std::optional<GradientVerdict> early_verdict(const Contest& contest) {
  if (contest.rivals(kGiven) == 0) return GradientVerdict::right;
  std::vector<GradientVariant> variants = contest.variants();
  std::ranges::nth_element(variants, variants.begin() + 2, std::greater{}, &GradientVariant::mean_length_mm);
  const double longest = std::max(variants[0].mean_length_mm, variants[1].mean_length_mm);
  const bool three_are_level = longest < 1.1 * variants[2].mean_length_mm;
  if (three_are_level && contest.seeds() >= kMostSeeds / 4) return GradientVerdict::unclear;
  return std::nullopt;
}

}  // namespace

GradientCheck check_gradients(const Image& tensor, const Mat3& frame, const Execution& execution,
                              CheckDepth depth) {
  validate_image(tensor, 6, "a tensor image");
  Progress progress(execution, "Checking gradients", 1);
  Contest contest(tensor, frame, execution);
  std::optional<GradientVerdict> early;
  while ((!early || depth == CheckDepth::full) && contest.advance()) {
    if (!early) early = early_verdict(contest);
  }
  progress.advance(1);

  GradientCheck check{.ranking = contest.variants(),
                      .verdict = early.value_or(GradientVerdict::unclear),
                      .seeds = contest.seeds()};
  if (check.seeds == 0) return check;
  auto& ranking = check.ranking;
  if (!early) {
    const auto best = static_cast<std::size_t>(
        std::ranges::max_element(ranking, {}, &GradientVariant::mean_length_mm) - ranking.begin());
    const std::size_t rivals = contest.rivals(best);
    if (rivals == 0 && contest.beats(best, kGiven, kMend)) check.verdict = GradientVerdict::wrong;
    // Fibres that cross a thin layer, as in a cortex, are short but straight. Two wrong tables then tie, by
    // leading them round within it.
    const bool given_is_straighter = contest.turning(kGiven) < 0.9 * contest.turning(best);
    check.given_is_beaten = check.verdict == GradientVerdict::wrong ||
                            (rivals == 1 && !given_is_straighter && contest.beats(best, kGiven, kDoubt));
  }

  std::ranges::stable_sort(ranking, std::greater{}, &GradientVariant::mean_length_mm);
  check.given = static_cast<std::size_t>(
      std::ranges::find(ranking, contest.variants()[kGiven].axes, &GradientVariant::axes) - ranking.begin());
  check.chosen = check.verdict == GradientVerdict::wrong ? 0 : check.given;
  check.lead = ranking[0].mean_length_mm / ranking[1].mean_length_mm;
  return check;
}

std::vector<Gradient> with_variant(std::vector<Gradient> gradients, const GradientVariant& variant) {
  const Mat3& change = variant.world_change;
  for (Gradient& gradient : gradients) {
    gradient.direction = normalised(change * gradient.direction);
    gradient.cross_terms = change * gradient.cross_terms * transposed(change);
  }
  return gradients;
}

}  // namespace tracta::mri
