// The probabilistic tracker with one half fibre in each lane of a pool. In a round, every lane finds one
// amplitude on the arc that it is judging, so no lane waits for another's rejections.
#include <optional>

#include "mri/tracking/fod_backends.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/tracking/arcs_simd.cpp"
#include <hwy/foreach_target.h>
// It must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "mri/tracking/fod_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {
namespace {

/// By Horner's rule in x, since the products of all three powers would not fit the registers.
template <std::size_t kDegree, class Term>
HWY_INLINE Floats amplitude_along(const Vectors& direction, Term term) {
  const auto over = [](Floats value, std::size_t n)
                        HWY_ATTR { return n == 1 ? value : value * splat(1 / static_cast<float>(n)); };
  // Each power over its factorial.
  Floats of_z[kDegree + 1] = {splat(1), direction.z};
  Floats of_y[kDegree + 1] = {splat(1), direction.y};
  Floats amplitude = term(0);
#pragma GCC unroll 16
  for (std::size_t n = 1; n <= kDegree; ++n) {
    if (n > 1) {
      of_z[n] = of_z[n - 1] * over(direction.z, n);
      of_y[n] = of_y[n - 1] * over(direction.y, n);
    }
    Floats sum = of_y[n] * term(monomial_index(n, 0));
#pragma GCC unroll 16
    for (std::size_t c = 1; c <= n; ++c)
      sum = MulAdd(c == n ? of_z[c] : of_y[n - c] * of_z[c], term(monomial_index(n - c, c)), sum);
    amplitude = MulAdd(amplitude, over(direction.x, kDegree - n + 1), sum);
  }
  return amplitude;
}

/// From its pole to its rim, for a cap that covers this share of the sphere, up to a half. It is 2·asin
/// √share, and the Chebyshev interpolant is within 1e-6 of that.
HWY_INLINE Floats angle_of_cap(Floats share) {
  constexpr std::array kTerms{0.199814211F, -0.107084967F, 0.120248555F, 0.0780275843F,
                              0.150981483F, 0.333301957F,  2.00000016F};
  Floats sum = splat(kTerms[0]);
#pragma GCC unroll 6
  for (std::size_t i = 1; i < kTerms.size(); ++i) sum = MulAdd(sum, share, splat(kTerms[i]));
  return sum * Sqrt(share);
}

/// Where a lane is in its step. It first judges probes, from their starts, and then trials, from their ends,
/// where most fail.
struct ArcStates {
  PoolVectors position, heading, first_axis, second_axis;
  PoolFlags is_probing, has_edge, is_open;
  /// The number of the probe or the trial, and how many of its amplitudes have passed.
  PoolFloats attempt, passed;
  /// Of the probe or the trial.
  PoolFloats bend_a, bend_b;
  PoolFloats inverse_ceiling;
  /// A trial's weight over the most that it could be, as `unpowered`, if its other amplitudes are at the
  /// ceiling. It fails once that is under its `bar`.
  PoolFloats chance, bar;
  /// Of the next trial, which is drawn a round ahead so that no round waits for the hash.
  PoolFloats next_a, next_b, next_bar;
  alignas(64) std::uint32_t start_key[kFodLanes], twist_key[kFodLanes];
};

template <std::size_t kDegree>
class ArcPool {
 public:
  ArcPool(const ArcRules& rules, LaneHalves& halves)
      : rules_(rules), halves_(halves), sampler_(rules.field), seed_sampler_(rules.field) {}

  void run() {
    for (std::size_t lane = 0; lane < kFodLanes; ++lane) start_half(lane);
    for (; halves_.busy() != 0; ++round_) {
      for (std::size_t at = 0; at < kFodLanes; at += kLanes) aim(at);
      sampler_.interpolate(halves_.busy());
      Verdicts verdicts;
      for (std::size_t at = 0; at < kFodLanes; at += kLanes) judge(at, verdicts);
      for_each_lane(verdicts.next_probe & halves_.busy(), [&](std::size_t lane) {
        const Bend& bend = rules_.probes[static_cast<std::size_t>(state_.attempt.lanes[lane])];
        state_.bend_a.lanes[lane] = bend[0];
        state_.bend_b.lanes[lane] = bend[1];
      });
      for_each_lane((verdicts.accepted | verdicts.ended) & halves_.busy(), [&](std::size_t lane) HWY_ATTR {
        if ((verdicts.accepted >> lane & 1U) != 0 && take_step(lane)) return;
        halves_.keep(lane);
        start_half(lane);
      });
    }
  }

 private:
  /// A bit for each lane.
  struct Verdicts {
    unsigned next_probe = 0;
    unsigned accepted = 0;
    unsigned ended = 0;
  };
  /// The points and tangents of the last rounds are kept, since they are those of an accepted arc.
  static constexpr std::size_t kRounds = 4;

  HWY_INLINE void aim(std::size_t at) {
    const Flags is_probing = state_.is_probing.get(at);
    const Floats passed = state_.passed.get(at);
    const Floats share = IfThenElse(is_probing, passed + splat(1), splat(3) - passed) * splat(1.0F / 3);
    const Floats a = share * state_.bend_a.get(at), b = share * state_.bend_b.get(at);

    const Floats turn_squared = MulAdd(a, a, b * b);
    const Floats sine = sine_series<1>(turn_squared);
    const Floats versine = sine_series<2>(turn_squared);
    const Vectors heading = state_.heading.get(at);
    const Vectors bend = scale_add(a, state_.first_axis.get(at), scaled(b, state_.second_axis.get(at)));
    const Vectors point = scale_add(share * splat(static_cast<float>(rules_.step_mm)),
                                    scale_add(sine, heading, scaled(versine, bend)), state_.position.get(at));
    sampler_.locate(at, point);
    points_[round_ % kRounds].set(at, point);
    tangents_[round_ % kRounds].set(
        at, scale_add(NegMulAdd(turn_squared, versine, splat(1)), heading, scaled(sine, bend)));

    const TrialDraws draws(Load(kWords, state_.start_key + at), Load(kWords, state_.twist_key + at),
                           IfThenZeroElse(is_probing, state_.attempt.get(at) + splat(1)));
    Floats next_a, next_b;
    on_circle(angle_of_cap(splat(widest_cap_) * draws.uniform(0)), draws.uniform(1), next_a, next_b);
    state_.next_a.set(at, next_a);
    state_.next_b.set(at, next_b);
    // The floor keeps the power a normal float.
    state_.next_bar.set(at, unpowered(Max(draws.uniform(2), splat(0x1p-15F))));
  }

  /// A factor of the weight as a factor of f₁²·f₂²·f₃, so that amplitudes need no power.
  HWY_INLINE Floats unpowered(Floats x) const {
    if (rules_.power != 0.25)
      return hn::Exp(kFloats, splat(static_cast<float>(2 / rules_.power)) * hn::Log(kFloats, x));
    const Floats fourth = (x * x) * (x * x);
    return fourth * fourth;
  }

  HWY_INLINE void judge(std::size_t at, Verdicts& verdicts) {
    // The terms are asked for in order, so each four are turned just as they are needed, and stay in
    // registers.
    Floats four[4];
    const Floats amplitude = amplitude_along<kDegree>(
        tangents_[round_ % kRounds].get(at), [&](std::size_t term) HWY_ATTR __attribute__((always_inline)) {
          if (term % 4 == 0) sampler_.four_terms(at, term, four);
          return four[term % 4];
        });
    const Flags is_probing = state_.is_probing.get(at);
    const Flags has_fod = sampler_.has_fod(at);
    const Floats passed = state_.passed.get(at);
    const Floats ratio = amplitude * state_.inverse_ceiling.get(at);
    const Floats chance = ratio * IfThenElse(Eq(passed, zeros()), splat(1), ratio * state_.chance.get(at));
    const Flags passes =
        And(And(has_fod, Gt(amplitude, cutoff())), Or(is_probing, Gt(chance, state_.bar.get(at))));
    const Flags succeeds = And(passes, Eq(passed, splat(2)));
    const Flags goes_on = AndNot(succeeds, passes);
    const Floats attempt = state_.attempt.get(at) + IfThenZeroElse(goes_on, splat(1));

    // Away from an edge, one open probe is enough.
    const Flags is_open = Or(state_.is_open.get(at), succeeds);
    const Flags is_last = Eq(attempt, IfThenElse(is_probing, splat(static_cast<float>(rules_.probes.size())),
                                                 splat(static_cast<float>(rules_.max_trials))));
    const Flags starts_trials =
        And(And(is_probing, is_open), Or(is_last, AndNot(state_.has_edge.get(at), succeeds)));
    const Flags still_probing = AndNot(starts_trials, is_probing);
    verdicts.next_probe |= flag_bits(AndNot(Or(goes_on, is_last), still_probing)) << at;
    verdicts.accepted |= flag_bits(AndNot(is_probing, succeeds)) << at;
    verdicts.ended |= flag_bits(Or(AndNot(has_fod, is_probing), AndNot(starts_trials, is_last))) << at;
    state_.is_probing.set(at, still_probing);
    state_.is_open.set(at, is_open);
    state_.attempt.set(at, IfThenZeroElse(starts_trials, attempt));
    state_.passed.set(at, IfThenElseZero(goes_on, passed + splat(1)));
    state_.chance.set(at, chance);
    state_.bend_a.set(at, IfThenElse(goes_on, state_.bend_a.get(at), state_.next_a.get(at)));
    state_.bend_b.set(at, IfThenElse(goes_on, state_.bend_b.get(at), state_.next_b.get(at)));
    state_.bar.set(at, IfThenElse(goes_on, state_.bar.get(at), state_.next_bar.get(at)));
  }

  HWY_INLINE Floats cutoff() const { return splat(static_cast<float>(rules_.cutoff)); }

  /// Returns whether the half goes on.
  bool take_step(std::size_t lane) {
    const auto point_at = [&](std::size_t third) {
      return point_of(points_[(round_ + 1 - third) % kRounds], lane);
    };
    std::size_t thirds = around_[lane].may_leave_mask() ? 0 : 3;
    while (thirds < 3 && rules_.in_mask(to_vec3(point_at(thirds + 1)))) ++thirds;
    if (thirds == 0 || !halves_.add(lane, point_at(thirds)) || thirds < 3) return false;
    start_step(lane, point_at(3), point_of(tangents_[(round_ - 2) % kRounds], lane));
    return true;
  }

  void start_step(std::size_t lane, const Point& position, const Point& tangent) {
    // One of Newton's steps towards unit length, so that rounding does not add up.
    const float scale = 1.5F - 0.5F * (tangent.x * tangent.x + tangent.y * tangent.y + tangent.z * tangent.z);
    const Point heading{scale * tangent.x, scale * tangent.y, scale * tangent.z};
    const auto [first, second] = axes_across<float>({heading.x, heading.y, heading.z});
    state_.position.set_lane(lane, position.x, position.y, position.z);
    state_.heading.set_lane(lane, heading.x, heading.y, heading.z);
    state_.first_axis.set_lane(lane, first[0], first[1], first[2]);
    state_.second_axis.set_lane(lane, second[0], second[1], second[2]);
    const auto ahead = [&](double steps) {
      return rules_.field.world_to_voxel * (to_vec3(position) + steps * rules_.step_mm * to_vec3(heading));
    };
    const CubeBounds around = around_[lane] = surroundings(rules_, ahead(0.5));
    sampler_.prefetch(ahead(1.2));
    state_.inverse_ceiling.lanes[lane] = 1 / around.ceiling();
    state_.has_edge.set_lane(lane, around.has_edge());
    state_.is_probing.set_lane(lane, true);
    state_.is_open.set_lane(lane, false);
    state_.attempt.lanes[lane] = state_.passed.lanes[lane] = 0;
    state_.bend_a.lanes[lane] = state_.bend_b.lanes[lane] = 0;
    const Draws draws = draws_[lane].at_step(halves_.steps(lane));
    state_.start_key[lane] = draws.start;
    state_.twist_key[lane] = draws.twist;
  }

  void start_half(std::size_t lane) {
    while (halves_.deal(lane)) {
      // A backward half is dealt just after its forward one.
      if (halves_.is_forward(lane)) {
        seed_heading_ = direction_at(halves_.seed(lane), halves_.draws(lane, Draws::Use::seed));
      } else if (seed_heading_) {
        seed_heading_ = Point{-seed_heading_->x, -seed_heading_->y, -seed_heading_->z};
      }
      if (!seed_heading_) continue;
      draws_[lane] =
          halves_.draws(lane, halves_.is_forward(lane) ? Draws::Use::forward : Draws::Use::backward);
      return start_step(lane, halves_.seed(lane), *seed_heading_);
    }
  }

  /// The first of the trials that is above the cutoff. Here the lanes hold trials.
  HWY_NOINLINE std::optional<Point> direction_at(const Point& seed, const Draws& draws) {
    seed_sampler_.locate(0, {splat(seed.x), splat(seed.y), splat(seed.z)});
    seed_sampler_.interpolate(1);
    if ((flag_bits(seed_sampler_.has_fod(0)) & 1U) == 0) return std::nullopt;
    const float* const terms = seed_sampler_.terms_of(0);
    for (std::size_t first = 0; first < kMaxTrials; first += kLanes) {
      PoolVectors directions;
      directions.set(0, any_directions(draws, static_cast<float>(first)));
      const Floats amplitude = amplitude_along<kDegree>(
          directions.get(0), [&](std::size_t term) HWY_ATTR { return splat(terms[term]); });
      const unsigned above = flag_bits(And(Gt(amplitude, cutoff()), FirstN(kFloats, kMaxTrials - first)));
      if (above != 0) return point_of(directions, static_cast<std::size_t>(__builtin_ctz(above)));
    }
    return std::nullopt;
  }

  const ArcRules& rules_;
  LaneHalves& halves_;
  float widest_cap_ = static_cast<float>((1 - std::cos(rules_.max_angle)) / 2);
  FodSampler<kDegree> sampler_;
  FodSampler<kDegree> seed_sampler_;
  ArcStates state_{};
  PoolVectors points_[kRounds] = {};
  PoolVectors tangents_[kRounds] = {};
  Draws draws_[kFodLanes] = {};
  CubeBounds around_[kFodLanes];
  std::size_t round_ = 0;
  std::optional<Point> seed_heading_;
};

}  // namespace

void draw_arc_lanes(const ArcRules& rules, std::uint64_t first, std::span<const Point> seeds,
                    Halves& halves) {
  run_fod_pool<ArcPool>(rules, first, seeds, halves);
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(draw_arc_lanes);

void draw_arcs_simd(const ArcRules& rules, std::uint64_t first, std::span<const Point> seeds,
                    Halves& halves) {
  HWY_DYNAMIC_DISPATCH(draw_arc_lanes)(rules, first, seeds, halves);
}

}  // namespace tracta::mri
#endif
