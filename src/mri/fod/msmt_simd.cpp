// Multi-tissue CSD with a voxel in each lane, by the interior point method of Mehrotra (1992). The
// constraints are A·x ≥ 0, with a slack s and a multiplier z for each. A lane takes the next voxel once its
// own gap closes.
#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "mri/fod/deconvolution.hpp"
#include "mri/fod/lane_tables.hpp"

#ifndef TRACTA_FOD_MSMT_TABLES
#define TRACTA_FOD_MSMT_TABLES
namespace tracta::mri {
namespace {

/// The problem with each tissue's unknowns scaled so that its first diagonal term is 1.
struct ScaledTissues {
  explicit ScaledTissues(const Deconvolution& problem)
      : normal(ridged_normal(problem)), backward(transposed(problem.forward)) {
    for (std::size_t i = 0; i < normal.rows(); ++i) {
      const std::size_t first = i < problem.harmonics() ? 0 : i;
      scales.push_back(1 / std::sqrt(normal(first, first)));
    }
    for (std::size_t i = 0; i < normal.rows(); ++i) {
      for (std::size_t j = 0; j < normal.rows(); ++j) normal(i, j) *= scales[i] * scales[j];
      for (double& value : backward.row(i)) value *= scales[i] / problem.unit;
    }
  }

  Matrix normal;
  Matrix backward;
  std::vector<double> scales;
};

struct MsmtTables {
  MsmtTables(const Deconvolution& deconvolution, const ScaledTissues& scaled, const Matrix& harmonics)
      : problem(deconvolution),
        scales(scaled.scales),
        backward(scaled.backward),
        normal(scaled.normal),
        amplitudes(harmonics),
        sums(transposed(harmonics)),
        recipe(scaled.normal, problem.degree),
        moments(transposed(recipe.moments_of(problem.directions))) {}

  const Deconvolution& problem;
  std::vector<double> scales;
  PanelMatrix backward;
  PanelMatrix normal;
  PanelMatrix amplitudes;
  PanelMatrix sums;
  NormalRecipe recipe;
  PanelMatrix moments;
};

}  // namespace
}  // namespace tracta::mri
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/fod/msmt_simd.cpp"
#include <hwy/foreach_target.h>

#include "mri/fod/lane_algebra-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {
namespace {

/// A constraint gives by this much for each unit by which a step changes its multiplier. That bounds its
/// weight, so that the equations suit floats, and does not move the solution.
constexpr float kGive = 0.03F;
constexpr float kFirstSlack = 0.3F;
constexpr float kFirstMultiplier = 3e-5F;
/// The mean of s·z at which a voxel is done, where its largest right side is 1.
constexpr float kLastGap = 1e-12F;
/// Of the way to where a slack or a multiplier would reach 0.
constexpr float kStepShare = 0.995F;
/// About 12 are usual.
constexpr int kMostSteps = 60;

class MsmtLanes {
 public:
  explicit MsmtLanes(const MsmtTables& tables)
      : tables_(tables),
        harmonics_(tables.problem.harmonics()),
        unknowns_(tables.problem.unknowns()),
        directions_(tables.problem.directions.size()),
        constraints_(directions_ + unknowns_ - harmonics_),
        system_(tables.recipe),
        moments_(2 * tables.recipe.sine_offset) {}

  std::size_t solve(const VoxelBlock& block) {
    next_ = solved_ = busy_ = 0;
    for (std::size_t lane = 0; lane < kLanes; ++lane) take_voxel(block, lane);
    while (busy_ > 0) {
      const unsigned done = flag_bits(step());
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        // An idle lane starts afresh too, so that its numbers never grow small enough to be slow.
        if (voxel_[lane] != kIdle) {
          const bool is_done = (done >> lane & 1U) != 0;
          if (!is_done && --steps_left_[lane] > 0) continue;
          if (!is_done || !write_unknowns(block, lane)) solve_in_doubles(block, voxel_[lane]);
          --busy_;
        }
        take_voxel(block, lane);
      }
    }
    return solved_;
  }

 private:
  static constexpr std::size_t kIdle = SIZE_MAX;

  void take_voxel(const VoxelBlock& block, std::size_t lane) {
    for (std::size_t i = 0; i < unknowns_; ++i) x_.at(i, lane) = 0;
    for (std::size_t k = 0; k < constraints_; ++k) {
      values_.at(k, lane) = 0;
      slacks_.at(k, lane) = kFirstSlack;
      multipliers_.at(k, lane) = kFirstMultiplier;
    }
    voxel_[lane] = kIdle;
    for (; next_ < block.voxels && voxel_[lane] == kIdle; ++next_) {
      const std::size_t from = next_ % kLanes;
      if (from == 0) multiply(tables_.backward, block.input(0) + next_, waiting_right_.data(), block.stride);
      float largest = 0;
      for (std::size_t i = 0; i < unknowns_; ++i)
        largest = std::max(std::abs(waiting_right_.at(i, from)), largest);
      // Every sample adds to the first, so it is not finite if any sample is not.
      if (!std::isfinite(largest + waiting_right_.at(0, from))) continue;
      if (!std::isnormal(largest)) {
        ++solved_;
        continue;
      }
      for (std::size_t i = 0; i < unknowns_; ++i) right_.at(i, lane) = waiting_right_.at(i, from) / largest;
      size_[lane] = largest;
      steps_left_[lane] = kMostSteps;
      voxel_[lane] = next_;
      ++busy_;
    }
  }

  /// Solves for the change of x, and of the constraints' values, under the constraints' `pulls_`.
  void solve_direction() {
    multiply(tables_.sums, pulls_.data(), dx_.data());
    for (std::size_t i = harmonics_; i < unknowns_; ++i) dx_.set(i, pulls_[directions_ + i - harmonics_]);
    for (std::size_t i = 0; i < unknowns_; ++i) dx_.set(i, dx_[i] + (right_[i] - product_[i]));
    for (std::size_t i = unknowns_; i < tables_.recipe.bands * kBandRows; ++i) dx_.set(i, zeros());
    system_.solve(dx_.data());
    multiply(tables_.amplitudes, dx_.data(), d_values_.data());
    for (std::size_t i = harmonics_; i < unknowns_; ++i) d_values_.set(directions_ + i - harmonics_, dx_[i]);
  }

  /// Returns the sum of s·z.
  Floats factorise() {
    Floats gap = zeros();
    for (std::size_t k = 0; k < constraints_; ++k) {
      const Floats s = slacks_[k], z = multipliers_[k];
      const Floats inverse = splat(1) / MulAdd(splat(kGive), z, s);
      inverses_.set(k, inverse);
      weights_.set(k, z * inverse);
      pulls_.set(k, NegMulAdd(z * inverse, values_[k], z));
      gap = MulAdd(s, z, gap);
    }
    multiply(tables_.moments, weights_.data(), moments_.data());
    system_.build(moments_.data());
    for (std::size_t i = 0; i < unknowns_; ++i) {
      const Floats own = i < harmonics_ ? zeros() : weights_[directions_ + i - harmonics_];
      system_.set_diagonal(i, MulAdd(system_.diagonal(i), splat(1 + 1e-6F), own));
    }
    system_.factorise();
    multiply(tables_.normal, x_.data(), product_.data());
    return gap;
  }

  /// From the step that aims at no gap at all, sets the pulls of the one that is taken.
  void correct(Floats gap) {
    Floats most = zeros(), least = zeros(), second_order = zeros();
    for (std::size_t k = 0; k < constraints_; ++k) {
      // The multiplier loses this share of itself, and the slack the rest.
      const Floats share = inverses_[k] * (values_[k] + d_values_[k]);
      const Floats product = slacks_[k] * multipliers_[k] * NegMulAdd(share, share, share);
      most = Max(most, share);
      least = Min(least, share);
      second_order = second_order + product;
      targets_.set(k, product);
    }
    const Floats length = splat(1) / Max(most, splat(1) - least);
    const Floats left =
        Clamp(MulAdd(length * length, second_order / gap, splat(1) - length), zeros(), splat(1));
    const Floats centre = left * left * left * gap * splat(1 / static_cast<float>(constraints_));
    for (std::size_t k = 0; k < constraints_; ++k) {
      const Floats target = (centre - targets_[k]) * inverses_[k];
      targets_.set(k, target);
      pulls_.set(k, pulls_[k] + target);
    }
  }

  /// Returns the lanes that are done.
  HWY_NOINLINE Flags step() {
    const Floats gap = factorise();
    solve_direction();
    correct(gap);
    solve_direction();
    Floats steepest = splat(-kStepShare);
    for (std::size_t k = 0; k < constraints_; ++k) {
      const Floats s = slacks_[k], z = multipliers_[k], value = values_[k] + d_values_[k];
      const Floats dz = NegMulAdd(weights_[k], value, targets_[k]);
      const Floats ds = MulAdd(splat(kGive), dz, value - s);
      steepest = Min(steepest, Min(ds * z, dz * s) / (s * z));
      targets_.set(k, dz);
      pulls_.set(k, ds);
    }
    const Floats length = splat(-kStepShare) / steepest;
    Floats new_gap = zeros();
    for (std::size_t k = 0; k < constraints_; ++k) {
      const Floats s = MulAdd(length, pulls_[k], slacks_[k]),
                   z = MulAdd(length, targets_[k], multipliers_[k]);
      slacks_.set(k, s);
      multipliers_.set(k, z);
      values_.set(k, MulAdd(length, d_values_[k], values_[k]));
      new_gap = MulAdd(s, z, new_gap);
    }
    for (std::size_t i = 0; i < unknowns_; ++i) x_.set(i, MulAdd(length, dx_[i], x_[i]));
    return Lt(new_gap, splat(kLastGap * static_cast<float>(constraints_)));
  }

  bool write_unknowns(const VoxelBlock& block, std::size_t lane) {
    const auto unknown = [&](std::size_t i) {
      return x_.at(i, lane) * static_cast<float>(tables_.scales[i]) * size_[lane];
    };
    for (std::size_t i = 0; i < unknowns_; ++i) {
      if (!std::isfinite(unknown(i))) return false;
    }
    for (std::size_t i = 0; i < unknowns_; ++i)
      block.output(i)[voxel_[lane]] = i == 0 || i >= harmonics_ ? std::max(unknown(i), 0.0F) : unknown(i);
    ++solved_;
    return true;
  }

  /// For the rare voxel that floats cannot finish.
  void solve_in_doubles(const VoxelBlock& block, std::size_t voxel) {
    if (!reference_) reference_ = msmt_reference(tables_.problem)();
    solved_ += reference_({1, block.stride, block.inputs + voxel, block.outputs + voxel});
  }

  const MsmtTables& tables_;
  std::size_t harmonics_;
  std::size_t unknowns_;
  std::size_t directions_;
  /// The directions, and then the isotropic tissues.
  std::size_t constraints_;
  LaneSystem system_;
  LaneArray moments_;
  LaneArray waiting_right_{unknowns_};
  LaneArray right_{unknowns_};
  LaneArray x_{unknowns_};
  LaneArray dx_{unknowns_};
  /// The normal matrix times x.
  LaneArray product_{unknowns_};
  /// A·x, which the slacks equal only at the end.
  LaneArray values_{constraints_};
  LaneArray d_values_{constraints_};
  LaneArray slacks_{constraints_};
  LaneArray multipliers_{constraints_};
  LaneArray inverses_{constraints_};
  LaneArray weights_{constraints_};
  /// A step's last part keeps the changes of the slacks and of the multipliers in these two.
  LaneArray pulls_{constraints_};
  LaneArray targets_{constraints_};
  std::array<std::size_t, kLanes> voxel_{};
  std::array<float, kLanes> size_{};
  std::array<int, kLanes> steps_left_{};
  std::size_t next_ = 0;
  std::size_t solved_ = 0;
  std::size_t busy_ = 0;
  BlockSolver reference_;
};

BlockSolver msmt_solver(const MsmtTables& tables) {
  return
      [lanes = std::make_shared<MsmtLanes>(tables)](const VoxelBlock& block) { return lanes->solve(block); };
}

}  // namespace
}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(msmt_solver);

SolverMaker msmt_simd(const Deconvolution& problem) {
  const auto tables = std::make_shared<const MsmtTables>(problem, ScaledTissues(problem),
                                                         harmonic_matrix(problem.directions, problem.degree));
  return [tables] { return HWY_DYNAMIC_DISPATCH(msmt_solver)(*tables); };
}

}  // namespace tracta::mri
#endif
