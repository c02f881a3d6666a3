// The deterministic tracker with one half fibre in each lane of a pool. In a round, every lane makes one move
// of its climb, and those that have reached their peaks take a step.
#include "mri/tracking/fod_backends.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/tracking/peaks_simd.cpp"
#include <hwy/foreach_target.h>

#include "mri/tracking/fod_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {
namespace {

struct ClimbMove {
  /// Of unit length.
  Vectors to;
  /// Where it is the last: the amplitude there, and whether the peak is no ridge.
  Floats amplitude;
  Flags is_distinct;
  Flags is_last;
  /// The FOD is level here.
  Flags is_stuck;
};

/// The polynomial is homogeneous, so its second derivatives also give its gradient and its value.
template <std::size_t kDegree>
HWY_INLINE ClimbMove climb_from(const Vectors& from, const Floats* terms) {
  Tensors h{zeros(), zeros(), zeros(), zeros(), zeros(), zeros()};
  for_each_monomial<kDegree - 2>(from, [&](std::size_t b, std::size_t c, Floats weight) HWY_ATTR {
    h.xx = MulAdd(weight, terms[monomial_index(b, c)], h.xx);
    h.xy = MulAdd(weight, terms[monomial_index(b + 1, c)], h.xy);
    h.xz = MulAdd(weight, terms[monomial_index(b, c + 1)], h.xz);
    h.yy = MulAdd(weight, terms[monomial_index(b + 2, c)], h.yy);
    h.yz = MulAdd(weight, terms[monomial_index(b + 1, c + 1)], h.yz);
    h.zz = MulAdd(weight, terms[monomial_index(b, c + 2)], h.zz);
  });
  const Vectors gradient = scaled(splat(1.0F / (kDegree - 1)), times(h, from));
  const Floats outwards = dot(gradient, from);

  const Floats sign = CopySign(splat(1), from.z);
  const Floats scale = splat(-1) / (sign + from.z);
  const Floats xy = from.x * from.y * scale;
  const Vectors u{MulAdd(sign * from.x, from.x * scale, splat(1)), sign * xy, Neg(sign * from.x)};
  const Vectors v{xy, MulAdd(from.y, from.y * scale, sign), Neg(from.y)};
  const Vectors along_u = times(h, u);
  const Floats gu = dot(gradient, u), gv = dot(gradient, v);
  const Floats huu = dot(u, along_u) - outwards, huv = dot(v, along_u), hvv = dot(v, times(h, v)) - outwards;

  const Floats determinant = MulSub(huu, hvv, huv * huv);
  const Floats inverse = splat(1) / determinant;
  const Floats newton_u = MulSub(huv, gv, hvv * gu) * inverse;
  const Floats newton_v = MulSub(huv, gu, huu * gv) * inverse;
  const Floats length_squared = MulAdd(newton_u, newton_u, newton_v * newton_v);
  const Flags is_near = And(And(Lt(huu, zeros()), Gt(determinant, zeros())),
                            Lt(length_squared, splat(kMaxClimbMove * kMaxClimbMove)));

  const Floats slope_squared = MulAdd(gu, gu, gv * gv);
  const Floats bending = Abs(MulAdd(gu, MulAdd(huu, gu, huv * (gv + gv)), hvv * gv * gv));
  const Floats reach =
      Min(slope_squared / Max(bending, splat(1e-30F)), splat(kMaxClimbMove) / Sqrt(slope_squared));
  const Floats move_u = IfThenElse(is_near, newton_u, reach * gu);
  const Floats move_v = IfThenElse(is_near, newton_v, reach * gv);
  const Vectors to = scale_add(move_u, u, scale_add(move_v, v, from));
  const Floats trace = huu + hvv;
  return {scaled(splat(1) / Sqrt(dot(to, to)), to),
          MulAdd(outwards, splat(1.0F / kDegree), splat(0.5F) * MulAdd(gu, move_u, gv * move_v)),
          Lt(trace * trace, splat(kMaxRidge + 2 + 1 / kMaxRidge) * determinant),
          And(is_near, Lt(length_squared, splat(kLastClimbMove * kLastClimbMove))),
          AndNot(is_near, Eq(slope_squared, zeros()))};
}

template <std::size_t kDegree>
class PeakPool {
 public:
  PeakPool(const FodRules& rules, LaneHalves& halves)
      : rules_(rules),
        halves_(halves),
        sampler_(rules.field),
        mask_grid_(rules.mask != nullptr ? rules.mask->grid : rules.field.grid,
                   rules.mask != nullptr ? rules.world_to_mask : rules.field.world_to_voxel),
        min_cosine_(static_cast<float>(std::cos(rules.max_angle))) {}

  void run() {
    for (std::size_t lane = 0; lane < kFodLanes; ++lane) start_half(lane);
    const std::uint8_t* const inside = rules_.mask != nullptr ? rules_.mask->inside.data() : nullptr;
    for (unsigned moved = ~0U; halves_.busy() != 0;) {
      for (std::size_t at = 0; at < kFodLanes; at += kLanes) sampler_.locate(at, position_.get(at));
      sampler_.interpolate(moved & halves_.busy());
      Verdicts verdicts;
      for (std::size_t at = 0; at < kFodLanes; at += kLanes) climb(at, verdicts);
      for_each_lane(verdicts.stepped & halves_.busy(), [&](std::size_t lane) HWY_ATTR {
        if ((inside != nullptr && inside[mask_voxels_[lane]] == 0) ||
            !halves_.add(lane, point_of(position_, lane)))
          verdicts.ended |= 1U << lane;
      });
      for_each_lane(verdicts.ended & halves_.busy(), [&](std::size_t lane) HWY_ATTR {
        // A seed without a peak has no halves.
        if (halves_.steps(lane) > 0 || (verdicts.found >> lane & 1U) != 0) halves_.keep(lane);
        start_half(lane);
      });
      moved = verdicts.stepped | verdicts.ended;
    }
  }

 private:
  /// A bit for each lane.
  struct Verdicts {
    unsigned found = 0;
    unsigned stepped = 0;
    unsigned ended = 0;
  };

  HWY_INLINE void climb(std::size_t at, Verdicts& verdicts) {
    Floats terms[FodSampler<kDegree>::kWidth];
    sampler_.terms(at, terms);
    const ClimbMove move = climb_from<kDegree>(guess_.get(at), terms);
    const Floats moves = moves_.get(at) + splat(1);
    const Flags has_fod = sampler_.has_fod(at);
    const Flags is_over =
        Or(Or(move.is_last, move.is_stuck), Or(Not(has_fod), Eq(moves, splat(kMaxClimbMoves))));
    const Flags is_peak =
        And(And(has_fod, move.is_last),
            And(move.is_distinct, Gt(move.amplitude, splat(static_cast<float>(rules_.cutoff)))));
    const Flags found =
        And(is_peak, Or(at_seed_.get(at), Ge(dot(move.to, heading_.get(at)), splat(min_cosine_))));

    const Vectors next = scale_add(splat(static_cast<float>(rules_.step_mm)), move.to, position_.get(at));
    const Vectors voxel = mask_grid_.to_voxel(next);
    const Flags steps = And(found, And(sampler_.in_grid(next), mask_grid_.holds(voxel)));
    Store(mask_grid_.nearest(voxel, steps), kInts, mask_voxels_ + at);
    position_.set(at, pick(steps, next, position_.get(at)));
    heading_.set(at, pick(steps, move.to, heading_.get(at)));
    guess_.set(at, move.to);
    at_seed_.set(at, AndNot(steps, at_seed_.get(at)));
    moves_.set(at, IfThenZeroElse(steps, moves));
    verdicts.found |= flag_bits(found) << at;
    verdicts.stepped |= flag_bits(steps) << at;
    verdicts.ended |= flag_bits(AndNot(steps, is_over)) << at;
  }

  /// A backward half climbs from the opposite direction, and so to the opposite peak.
  void start_half(std::size_t lane) {
    if (!halves_.deal(lane)) return;
    const Point& seed = halves_.seed(lane);
    const Vectors guess = scaled(splat(halves_.is_forward(lane) ? 1 : -1),
                                 any_directions(halves_.draws(lane, Draws::Use::seed), 0));
    position_.set_lane(lane, seed.x, seed.y, seed.z);
    guess_.set_lane(lane, GetLane(guess.x), GetLane(guess.y), GetLane(guess.z));
    at_seed_.set_lane(lane, true);
    moves_.lanes[lane] = 0;
  }

  const FodRules& rules_;
  LaneHalves& halves_;
  FodSampler<kDegree> sampler_;
  LaneGrid mask_grid_;
  float min_cosine_;
  PoolVectors position_{};
  /// The direction of the last step, and where the climb from it has come to.
  PoolVectors heading_{};
  PoolVectors guess_{};
  PoolFloats moves_{};
  PoolFlags at_seed_{};
  alignas(64) std::int32_t mask_voxels_[kFodLanes] = {};
};

}  // namespace

void follow_peak_lanes(const FodRules& rules, std::uint64_t first, std::span<const Point> seeds,
                       Halves& halves) {
  run_fod_pool<PeakPool>(rules, first, seeds, halves);
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(follow_peak_lanes);

void follow_peaks_simd(const FodRules& rules, std::uint64_t first, std::span<const Point> seeds,
                       Halves& halves) {
  HWY_DYNAMIC_DISPATCH(follow_peak_lanes)(rules, first, seeds, halves);
}

}  // namespace tracta::mri
#endif
