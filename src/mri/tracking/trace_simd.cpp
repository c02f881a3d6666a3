// The tracker and the flow with one half fibre in each lane of a pool. A lane takes the next half as soon as
// its own ends, and no lane's arithmetic depends on another's.
#include <algorithm>
#include <array>

#include "base/math/algebra.hpp"
#include "mri/tracking/trace_backends.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/tracking/trace_simd.cpp"
#include <hwy/foreach_target.h>

#include "mri/tracking/sampling-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {
namespace {

/// What the pool and a stepper both see of each lane.
struct LaneStates {
  PoolVectors position;
  /// What the stepper keeps from step to step. Zero at a seed.
  PoolVectors memory;
  /// 1 on a forward half, −1 on a backward one, and 0 in an idle lane.
  PoolFloats sign;
  /// How many points the half has so far.
  PoolFloats points;
  /// Whether it goes on after this step.
  PoolFlags alive;
};

/// One stage after the first of a Runge-Kutta method: how far along the last slope it samples, as a share
/// of the step, and the weights of the slopes so far and of its own in their sum.
struct Stage {
  float reach;
  float keep;
  float weight;
};

std::span<const Stage> later_stages(Integrator integrator) {
  static constexpr std::array<Stage, 1> kMidpoint{{{0.5F, 0, 1}}};
  static constexpr std::array<Stage, 3> kClassic{
      {{0.5F, 1.0F / 6, 1.0F / 3}, {0.5F, 1, 1.0F / 3}, {1, 1, 1.0F / 6}}};
  if (integrator == Integrator::rk4) return kClassic;
  return integrator == Integrator::rk2 ? std::span<const Stage>(kMidpoint) : std::span<const Stage>();
}

class TensorStepper {
 public:
  explicit TensorStepper(const TrackRules& rules)
      : rules_(rules),
        sampler_(rules.field),
        mask_grid_(rules.mask != nullptr ? rules.mask->grid : rules.field.grid,
                   rules.mask != nullptr ? inverse(rules.mask->grid.voxel_to_world) : Affine{}),
        min_spread_(min_spread_ratio(rules.fa_stop)) {}

  /// Judges each lane's point, and moves it one step on. `memory` is the direction of the last step.
  void step(LaneStates& state, std::size_t lanes) {
    const auto step = static_cast<float>(rules_.step_mm);
    for (std::size_t at = 0; at < lanes; at += kLanes)
      state.alive.set(at, sampler_.locate(at, state.position.get(at)));
    if (rules_.mask != nullptr) locate_in_mask(state, lanes);
    find_directions(state, lanes);
    if (rules_.mask != nullptr) test_mask(state, lanes);
    for (std::size_t at = 0; at < lanes; at += kLanes) {
      const Vectors axis = axes_.get(at);
      const Flags at_seed = Eq(state.points.get(at), zeros());
      const Vectors k1 =
          along(axis, IfThenElse(at_seed, state.sign.get(at), dot(axis, state.memory.get(at))));
      state.memory.set(at, pick(at_seed, k1, state.memory.get(at)));
      state.points.set(at, state.points.get(at) + IfThenElseZero(state.alive.get(at), splat(1)));
      first_.set(at, k1);
      last_.set(at, k1);
      sum_.set(at, k1);
    }
    sampler_.prefetch(state.position, first_, 2.5F * step, lanes);
    for (const Stage& stage : later_stages(rules_.integrator)) {
      for (std::size_t at = 0; at < lanes; at += kLanes) {
        const Vectors ahead = scale_add(splat(stage.reach * step), last_.get(at), state.position.get(at));
        state.alive.set(at, And(state.alive.get(at), sampler_.locate(at, ahead)));
      }
      find_directions(state, lanes);
      for (std::size_t at = 0; at < lanes; at += kLanes) {
        const Vectors axis = axes_.get(at);
        const Vectors k = along(axis, dot(axis, first_.get(at)));
        last_.set(at, k);
        sum_.set(at, scale_add(splat(stage.weight), k, scaled(splat(stage.keep), sum_.get(at))));
      }
    }
    for (std::size_t at = 0; at < lanes; at += kLanes) {
      const Vectors direction = along(sum_.get(at), splat(1));
      const Vectors turn = minus(direction, state.memory.get(at));
      const Floats points = state.points.get(at);
      const Floats limit = IfThenElse(Eq(points, splat(1)), splat(static_cast<float>(rules_.max_first_turn)),
                                      splat(static_cast<float>(rules_.max_turn)));
      const Flags allowed =
          And(Le(dot(turn, turn), limit), Le(points, splat(static_cast<float>(rules_.max_steps))));
      state.alive.set(at, And(state.alive.get(at), allowed));
      state.memory.set(at, direction);
      state.position.set(at, scale_add(splat(step), direction, state.position.get(at)));
    }
  }

 private:
  /// The unit vector, reversed where `agreement` is negative.
  static HWY_INLINE Vectors along(const Vectors& axis, Floats agreement) {
    return scaled(IfThenElse(Lt(agreement, zeros()), splat(-1), splat(1)) / Sqrt(dot(axis, axis)), axis);
  }

  void locate_in_mask(LaneStates& state, std::size_t lanes) {
    for (std::size_t at = 0; at < lanes; at += kLanes) {
      const Vectors voxel = mask_grid_.to_voxel(state.position.get(at));
      const Flags inside = mask_grid_.holds(voxel);
      hn::Store(mask_grid_.nearest(voxel, inside), kInts, mask_voxels_ + at);
      state.alive.set(at, And(state.alive.get(at), inside));
    }
    for (std::size_t lane = 0; lane < lanes; ++lane)
      __builtin_prefetch(rules_.mask->inside.data() + mask_voxels_[lane]);
  }

  void test_mask(LaneStates& state, std::size_t lanes) const {
    const std::uint8_t* const inside = rules_.mask->inside.data();
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      if (inside[mask_voxels_[lane]] == 0) state.alive.bits.lanes[lane] = 0;
    }
  }

  /// Leaves in `axes_` the principal eigenvector where each lane was located, and ends the lanes without one.
  HWY_NOINLINE void find_directions(LaneStates& state, std::size_t lanes) {
    sampler_.interpolate(lanes);
    PoolTensors shapes;
    PoolFloats roots;
    for (std::size_t at = 0; at < lanes; at += kLanes) {
      Tensors tensors;
      Floats padding[2];
      sampler_.values(at, 0, tensors.xx, tensors.yy, tensors.zz, tensors.xy);
      sampler_.values(at, 1, tensors.xz, tensors.yz, padding[0], padding[1]);
      const SplitTensors split = split_tensors(tensors);
      const Flags anisotropic =
          And(Gt(split.mean, zeros()), Ge(split.spread, splat(min_spread_) * split.mean));
      state.alive.set(at, And(state.alive.get(at), anisotropic));
      shapes.set(at, split.shape);
    }
    for (std::size_t at = 0; at < lanes; at += kLanes)
      roots.set(at, largest_root(determinant(shapes.get(at))));
    for (std::size_t at = 0; at < lanes; at += kLanes)
      axes_.set(at, outer_eigenvector(shapes.get(at), roots.get(at)));
  }

  const TrackRules& rules_;
  PoolSampler<kTensorCellFloats> sampler_;
  LaneGrid mask_grid_;
  float min_spread_;
  alignas(64) std::int32_t mask_voxels_[kPoolLanes] = {};
  PoolVectors axes_{};
  /// The slope of the first stage and of the latest, and the weighted sum of all.
  PoolVectors first_{};
  PoolVectors last_{};
  PoolVectors sum_{};
};

class FlowStepper {
 public:
  explicit FlowStepper(const FlowRules& rules) : rules_(rules), sampler_(rules.field) {}

  /// `memory` is what rounding has lost from the position (Kahan's sum), which over many small steps would
  /// outgrow the error of RK4.
  void step(LaneStates& state, std::size_t lanes) {
    const Floats step = splat(static_cast<float>(rules_.step));
    for (std::size_t at = 0; at < lanes; at += kLanes) {
      const Flags inside = sampler_.locate(at, state.position.get(at));
      const Floats points = state.points.get(at);
      state.points.set(at, points + IfThenElseZero(Or(inside, Eq(points, zeros())), splat(1)));
      state.alive.set(at, And(inside, Lt(points, splat(static_cast<float>(rules_.steps)))));
    }
    add_slopes(state, lanes, {0, 0, 1});
    for (const Stage& stage : later_stages(rules_.integrator)) {
      for (std::size_t at = 0; at < lanes; at += kLanes) {
        const Floats reach = splat(stage.reach) * step * state.sign.get(at);
        state.alive.set(at, And(state.alive.get(at), sampler_.locate(at, scale_add(reach, last_.get(at),
                                                                                   state.position.get(at)))));
      }
      add_slopes(state, lanes, stage);
    }
    for (std::size_t at = 0; at < lanes; at += kLanes) {
      const Vectors start = state.position.get(at);
      const Vectors move = scale_add(step * state.sign.get(at), sum_.get(at), state.memory.get(at));
      const Vectors end = scale_add(splat(1), move, start);
      state.memory.set(at, minus(move, minus(end, start)));
      state.position.set(at, end);
    }
  }

 private:
  void add_slopes(LaneStates& state, std::size_t lanes, const Stage& stage) {
    sampler_.interpolate(lanes);
    for (std::size_t at = 0; at < lanes; at += kLanes) {
      Vectors k;
      Floats padding;
      sampler_.values(at, 0, k.x, k.y, k.z, padding);
      state.alive.set(at, And(state.alive.get(at), Gt(Abs(k.x) + Abs(k.y) + Abs(k.z), zeros())));
      last_.set(at, k);
      sum_.set(at, stage.keep == 0
                       ? k
                       : scale_add(splat(stage.weight), k, scaled(splat(stage.keep), sum_.get(at))));
    }
  }

  const FlowRules& rules_;
  PoolSampler<kVectorCellFloats> sampler_;
  PoolVectors last_{};
  PoolVectors sum_{};
};

/// Hands halves to lanes, and logs every lane's position at every step, a row of `halves.points` a step.
class Pool {
 public:
  Pool(std::span<const Point> seeds, bool both_ways, Halves& halves)
      : seeds_(seeds), halves_(halves), next_step_(both_ways ? 1 : 2) {
    halves.halves.assign(2 * seeds.size(), {});
    halves.stride = std::min(kPoolLanes, hwy::RoundUpTo(halves.halves.size() / next_step_, kLanes));
    for (std::size_t lane = 0; lane < halves.stride; ++lane) refill(lane);
  }

  template <class Stepper>
  void run(Stepper& stepper) {
    for (std::size_t lanes = halves_.stride; lanes > 0;) {
      log_positions(lanes);
      stepper.step(state_, lanes);
      for (std::size_t at = 0; at < lanes; at += kLanes) {
        for_each_flag(AndNot(state_.alive.get(at), Ne(state_.sign.get(at), zeros())), [&](std::size_t lane) {
          halves_.halves[half_of_lane_[at + lane]].points =
              static_cast<std::uint32_t>(state_.points.lanes[at + lane]);
          refill(at + lane);
        });
      }
      while (lanes > 0 && !any(Ne(state_.sign.get(lanes - kLanes), zeros()))) lanes -= kLanes;
    }
  }

 private:
  void log_positions(std::size_t lanes) {
    std::vector<Point>& points = halves_.points;
    if (points.size() < row_ + halves_.stride) points.resize(row_ + row_ / 4 + 64 * halves_.stride);
    for (std::size_t at = 0; at < lanes; at += kLanes) {
      const Vectors position = state_.position.get(at);
      hn::StoreInterleaved3(position.x, position.y, position.z, kFloats,
                            reinterpret_cast<float*>(&points[row_ + at]));
    }
    row_ += halves_.stride;
  }

  void refill(std::size_t lane) {
    if (next_half_ >= halves_.halves.size()) {
      state_.sign.lanes[lane] = 0;
      return;
    }
    const Point& seed = seeds_[next_half_ / 2];
    state_.position.set_lane(lane, seed.x, seed.y, seed.z);
    state_.memory.set_lane(lane, 0, 0, 0);
    state_.sign.lanes[lane] = next_half_ % 2 == 0 ? 1 : -1;
    state_.points.lanes[lane] = 0;
    halves_.halves[next_half_].first = row_ + lane;
    half_of_lane_[lane] = next_half_;
    next_half_ += next_step_;
  }

  LaneStates state_{};
  std::span<const Point> seeds_;
  Halves& halves_;
  std::size_t next_step_;
  std::size_t next_half_ = 0;
  /// Where in `halves_.points` the next row begins.
  std::size_t row_ = 0;
  std::size_t half_of_lane_[kPoolLanes] = {};
};

}  // namespace

void track_lanes(const TrackRules& rules, std::span<const Point> seeds, Halves& halves) {
  TensorStepper stepper(rules);
  Pool(seeds, true, halves).run(stepper);
}

void flow_lanes(const FlowRules& rules, std::span<const Point> seeds, Halves& halves) {
  FlowStepper stepper(rules);
  Pool(seeds, rules.both_ways, halves).run(stepper);
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(track_lanes);
HWY_EXPORT(flow_lanes);

void trace_simd(const TrackRules& rules, std::span<const Point> seeds, Halves& halves) {
  HWY_DYNAMIC_DISPATCH(track_lanes)(rules, seeds, halves);
}

void trace_simd(const FlowRules& rules, std::span<const Point> seeds, Halves& halves) {
  HWY_DYNAMIC_DISPATCH(flow_lanes)(rules, seeds, halves);
}

}  // namespace tracta::mri
#endif
