#include "mri/connectome/sweep.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/connectome/sweep_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include <array>

#include "base/math/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {

using namespace tracta::HWY_NAMESPACE;

/// After a move so short, Newton's method is within about its square of the least cost.
constexpr float kSettledMove = 0.05F;

/// Half the first and second derivatives of the fibres' costs, and their penalties.
struct CostSlopes {
  Floats slope, bend, penalty;
};

/// `entries` and `states` start at the first of these lanes. At the start `change` is 0, which saves work.
template <bool kAtStart>
HWY_INLINE CostSlopes cost_slopes(std::span<const LobeEntry> entries, const LobeState* states, Floats log,
                                  Floats change, float penalty_scale) {
  const Floats moved = log + change;
  const Floats weight = hn::Exp(kFloats, log);
  const Floats moved_weight = kAtStart ? weight : hn::Exp(kFloats, moved);
  const Floats gain = moved_weight - weight;
  const Floats linear_gain = weight * change;
  Floats slope = zeros(), rate_squares = zeros(), own_gaps = zeros();
  Floats whole = zeros(), steered = zeros(), length_above = zeros();
  Floats gaps = zeros(), gaps_above = zeros(), squares = zeros();
  for (std::size_t i = 0; i < entries.size(); i += kSliceFibres) {
    const Ints packed = hn::LoadU(kInts, reinterpret_cast<const std::int32_t*>(&entries[i]));
    const Floats length = hn::ConvertTo(kFloats, And(packed, hn::Set(kInts, kLongestEntry)));
    Floats excess, mean_log, exp_mean_log, all;
    hn::LoadInterleaved4(kFloats, &states[i].excess, excess, mean_log, exp_mean_log, all);
    const Floats own = IfThenElseZero(Gt(all, zeros()), length);
    const Floats share = own / all;
    if constexpr (kAtStart) {
      slope = MulAdd(own, excess, slope);
      rate_squares = MulAdd(own, all, rate_squares);
      own_gaps = MulAdd(share * own, excess, own_gaps);
    } else {
      const Floats gap = MulAdd(own, gain - linear_gain, MulAdd(all, linear_gain, excess));
      const Floats rate = MulAdd(own, gain, all * weight);
      slope = MulAdd(share * rate, gap, slope);
      rate_squares = MulAdd(share * rate, rate, rate_squares);
      own_gaps = MulAdd(share * own, gap, own_gaps);
    }
    const Flags is_above = Gt(moved, mean_log);
    const Floats stray = IfThenElse(is_above, moved_weight - exp_mean_log, moved - mean_log);
    const Floats weighted = own * stray;
    whole = whole + length;
    steered = steered + own;
    length_above = length_above + IfThenElseZero(is_above, own);
    gaps = gaps + weighted;
    gaps_above = gaps_above + IfThenElseZero(is_above, weighted);
    if constexpr (kAtStart) squares = MulAdd(weighted, stray, squares);
  }
  if constexpr (kAtStart) {
    slope = slope * weight;
    rate_squares = rate_squares * weight * weight;
  }
  const Floats scale = splat(penalty_scale) / Max(whole, splat(1));
  const Floats penalty_slope = MulAdd(moved_weight, gaps_above, gaps - gaps_above);
  const Floats penalty_bend =
      MulAdd(moved_weight, MulAdd(moved_weight, length_above, gaps_above), steered - length_above);
  return {MulAdd(scale, penalty_slope, slope),
          MulAdd(scale, penalty_bend, MulAdd(moved_weight, own_gaps, rate_squares)), scale * squares};
}

HWY_INLINE Floats within(Floats values, double low, double high) {
  return Min(Max(values, splat(static_cast<float>(low))), splat(static_cast<float>(high)));
}

/// Returns the new F. A lane that has settled waits for the others, and so does not depend on them.
HWY_INLINE Floats step_lanes(std::span<const LobeEntry> entries, const LobeState* states, Floats log,
                             float penalty_scale, float* penalties) {
  Floats change = zeros();
  Flags is_moving = Eq(change, change);
  CostSlopes cost = cost_slopes<true>(entries, states, log, change, penalty_scale);
  store(cost.penalty, penalties);
  for (int round = 1;; ++round) {
    const Floats newton = Neg(cost.slope) / Abs(cost.bend);
    const Floats move = IfThenElseZero(And(is_moving, hn::IsFinite(newton)), newton);
    const Floats next =
        within(change + within(move, -kLongestLogStep, kLongestLogStep), -kLongestLogStep, kLongestLogStep);
    is_moving = Gt(Abs(next - change), splat(kSettledMove));
    change = next;
    if (!any(is_moving) || round == kMostNewtonRounds) break;
    cost = cost_slopes<false>(entries, states, log, change, penalty_scale);
  }
  return within(log + change, kLeastLogWeight, kGreatestLogWeight);
}

double sweep_slices(const FibreBlock& block, float penalty_scale, WorkingLobe* lobes, double* logs,
                    std::vector<LobeState>& scratch) {
  static_assert(kSliceFibres % kLanes == 0);
  // The first slice is the longest.
  scratch.resize(std::max(scratch.size(), block.slice(0).size()));
  LobeState* const states = scratch.data();
  double penalty = 0;
  for (std::size_t index = 0; index < block.slices(); ++index, logs += kSliceFibres) {
    const std::span<const LobeEntry> entries = block.slice(index);
    if (entries.empty()) break;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < entries.size(); ++i) states[i] = lobes[entry_lobe(entries[i])].state;

    std::array<float, kSliceFibres> lane_logs{}, weights{}, penalties{};
    std::copy_n(logs, kSliceFibres, lane_logs.begin());
    for (std::size_t lane = 0; lane < kSliceFibres; lane += kLanes) {
      const Floats log = step_lanes(entries.subspan(lane), states + lane, load(&lane_logs[lane]),
                                    penalty_scale, &penalties[lane]);
      store(log, &lane_logs[lane]);
      store(hn::Exp(kFloats, log), &weights[lane]);
    }

    for (std::size_t lane = 0; lane < kSliceFibres; ++lane) {
      logs[lane] = lane_logs[lane];
      penalty += penalties[lane];
      const auto weight = static_cast<std::uint64_t>(static_cast<std::int64_t>(weights[lane] * kSumScale));
      const auto log = static_cast<std::uint64_t>(static_cast<std::int64_t>(lane_logs[lane] * kSumScale));
      for (std::size_t i = lane; i < entries.size(); i += kSliceFibres) {
        const LobeEntry entry = entries[i];
        WorkingLobe& lobe = lobes[entry_lobe(entry)];
        lobe.weight_sum += entry_length(entry) * weight;
        lobe.log_sum += entry_length(entry) * log;
      }
    }
  }
  return penalty;
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(sweep_slices);

double sweep_block(const FibreBlock& block, float penalty_scale, WorkingLobe* lobes, double* logs,
                   std::vector<LobeState>& scratch) {
  return HWY_DYNAMIC_DISPATCH(sweep_slices)(block, penalty_scale, lobes, logs, scratch);
}

}  // namespace tracta::mri
#endif
