// Single-shell CSD with a voxel in each lane. A lane takes the next voxel once its own negative directions
// stay the same, and its moments are updated only for the directions that changed sign.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory>

#include "base/core/arithmetic.hpp"
#include "mri/fod/deconvolution.hpp"
#include "mri/fod/lane_tables.hpp"

#ifndef TRACTA_FOD_CSD_TABLES
#define TRACTA_FOD_CSD_TABLES
namespace tracta::mri {
namespace {

/// Room for the moments of degree 16, in whole vectors.
constexpr std::size_t kMomentRow = 160;

struct CsdTables {
  CsdTables(const Deconvolution& problem, const SoftConstraints& soft, const Matrix& harmonics)
      : inverse_unit(static_cast<float>(1 / problem.unit)),
        directions(problem.directions.size()),
        backward(transposed(problem.forward)),
        amplitudes(harmonics),
        first_guess(first_guess_of(soft, harmonics)),
        recipe(soft.normal, problem.degree),
        moments(directions * kMomentRow) {
    const Matrix shares = recipe.moments_of(problem.directions);
    for (std::size_t row = 0; row < directions; ++row) {
      for (std::size_t i = 0; i < shares.columns(); ++i)
        moments[row * kMomentRow + i] = static_cast<float>(soft.penalty * shares(row, i));
    }
  }

  /// The cost has one minimum, so the start sets only the number of rounds. This one penalises all directions
  /// alike, and takes the right side straight to the amplitudes.
  static Matrix first_guess_of(const SoftConstraints& soft, const Matrix& harmonics) {
    constexpr double kShareOfPenalty = 0.01;
    Matrix normal = transposed(harmonics) * harmonics;
    for (std::size_t i = 0; i < normal.values().size(); ++i)
      normal.values()[i] = soft.normal.values()[i] + kShareOfPenalty * soft.penalty * normal.values()[i];
    return transposed(solved(normal, transposed(harmonics)));
  }

  float inverse_unit;
  std::size_t directions;
  PanelMatrix backward;
  PanelMatrix amplitudes;
  PanelMatrix first_guess;
  NormalRecipe recipe;
  /// A row for each direction, with the penalty.
  std::vector<float> moments;
};

}  // namespace
}  // namespace tracta::mri
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/fod/csd_simd.cpp"
#include <hwy/foreach_target.h>

#include "mri/fod/lane_algebra-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {
namespace {

class CsdLanes {
 public:
  explicit CsdLanes(const CsdTables& tables)
      : tables_(tables),
        words_(2 * divided_upwards(tables.directions, std::size_t{64})),
        system_(tables.recipe),
        samples_(tables.backward.columns),
        waiting_right_(kFodTerms),
        right_(kFodTerms),
        fod_(kFodTerms),
        amplitudes_(32 * words_),
        moments_(kMomentRow),
        lane_moments_(kLanes * kMomentRow),
        waiting_signs_(words_ * kLanes),
        signs_(words_ * kLanes),
        old_signs_(words_ * kLanes),
        changes_(tables.directions) {}

  std::size_t solve(const VoxelBlock& block) {
    std::size_t next = 0;
    std::size_t solved = 0;
    std::size_t busy = 0;
    for (std::size_t lane = 0; lane < kLanes; ++lane) busy += take_voxel(block, next, lane);
    while (busy > 0) {
      system_.build(moments_.data());
      system_.factorise();
      std::copy_n(right_.data(), kFodTerms * kLanes, fod_.data());
      system_.solve(fod_.data());
      multiply(tables_.amplitudes, fod_.data(), amplitudes_.data());
      read_signs(signs_.data());
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        if (voxel_[lane] == kIdle) continue;
        if (++rounds_[lane] < SoftConstraints::kMostRounds && update_moments(lane, &signs_[lane])) continue;
        solved += write_fod(block, lane);
        busy -= 1 - take_voxel(block, next, lane);
      }
    }
    return solved;
  }

 private:
  static constexpr std::size_t kIdle = SIZE_MAX;

  struct Change {
    const float* moments;
    float sign;
  };

  /// Bit i of a lane's word w is set where direction 32·w + i is negative.
  void read_signs(std::int32_t* words) const {
    for (std::size_t word = 0; word < words_; ++word) {
      Ints bits = Zero(kInts);
#pragma GCC unroll 8
      for (std::size_t bit = 32; bit-- > 0;)
        bits = hn::ShiftLeft<1>(bits) -
               BitCast(kInts, VecFromMask(kFloats, Lt(amplitudes_[32 * word + bit], zeros())));
      StoreU(bits, kInts, words + word * kLanes);
    }
  }

  /// The right sides and first signs of the next vector of voxels.
  void prepare_voxels(const VoxelBlock& block, std::size_t first) {
    Floats not_finite = zeros();
    for (std::size_t row = 0; row < tables_.backward.columns; ++row) {
      const Floats sample = load(block.input(row) + first) * splat(tables_.inverse_unit);
      not_finite = MulAdd(sample, zeros(), not_finite);
      samples_.set(row, Max(sample, zeros()));
    }
    waiting_are_finite_ = flag_bits(Eq(not_finite, zeros()));
    multiply(tables_.backward, samples_.data(), waiting_right_.data());
    multiply(tables_.first_guess, waiting_right_.data(), amplitudes_.data());
    read_signs(waiting_signs_.data());
  }

  /// Returns 1 if there was one left, and else 0.
  std::size_t take_voxel(const VoxelBlock& block, std::size_t& next, std::size_t lane) {
    for (; next < block.voxels; ++next) {
      const std::size_t from = next % kLanes;
      if (from == 0) prepare_voxels(block, next);
      if ((waiting_are_finite_ >> from & 1U) == 0) continue;
      for (std::size_t term = 0; term < kFodTerms; ++term)
        right_.at(term, lane) = waiting_right_.at(term, from);
      std::fill_n(&old_signs_[lane * words_], words_, 0);
      std::fill_n(lane_moments_.data() + lane * kMomentRow, kMomentRow, 0.0F);
      rounds_[lane] = 0;
      if (!update_moments(lane, &waiting_signs_[from])) spread_moments(lane);
      voxel_[lane] = next++;
      return 1;
    }
    voxel_[lane] = kIdle;
    return 0;
  }

  /// Returns whether any sign differs from the lane's last. `signs` lie `kLanes` apart.
  bool update_moments(std::size_t lane, const std::int32_t* signs) {
    Change* end = changes_.data();
    const Change* const most = end + (rounds_[lane] > SoftConstraints::kFreeRounds ? 1 : changes_.size());
    for (std::size_t word = 0; word < words_; word += 2) {
      const std::uint64_t now = static_cast<std::uint32_t>(signs[word * kLanes]) |
                                std::uint64_t{static_cast<std::uint32_t>(signs[(word + 1) * kLanes])} << 32;
      std::uint64_t& old = old_signs_[lane * words_ + word];
      for (std::uint64_t changed = now ^ old; changed != 0 && end != most; changed &= changed - 1) {
        const auto bit = static_cast<std::size_t>(std::countr_zero(changed));
        *end++ = {&tables_.moments[(32 * word + bit) * kMomentRow],
                  static_cast<float>(static_cast<int>(now >> bit & 1U) * 2 - 1)};
        old ^= std::uint64_t{1} << bit;
      }
    }
    if (end == changes_.data()) return false;
    constexpr std::size_t kVectors = 10;
    float* const own = lane_moments_.data() + lane * kMomentRow;
    for (std::size_t first = 0; first < kMomentRow; first += kVectors * kLanes) {
      Floats sums[kVectors];
#pragma GCC unroll 10
      for (std::size_t i = 0; i < kVectors; ++i) sums[i] = load(own + first + i * kLanes);
      for (const Change* change = changes_.data(); change != end; ++change) {
#pragma GCC unroll 10
        for (std::size_t i = 0; i < kVectors; ++i)
          sums[i] = MulAdd(splat(change->sign), load(change->moments + first + i * kLanes), sums[i]);
      }
#pragma GCC unroll 10
      for (std::size_t i = 0; i < kVectors; ++i) store(sums[i], own + first + i * kLanes);
    }
    spread_moments(lane);
    return true;
  }

  void spread_moments(std::size_t lane) {
    const float* HWY_RESTRICT const own = lane_moments_.data() + lane * kMomentRow;
    float* HWY_RESTRICT const to = moments_.data() + lane;
#pragma GCC unroll 17
    for (std::size_t i = 0; i < harmonic_count(2 * kFodDegree); ++i) to[i * kLanes] = own[i];
  }

  std::size_t write_fod(const VoxelBlock& block, std::size_t lane) const {
    for (std::size_t term = 0; term < kFodTerms; ++term) {
      if (!std::isfinite(fod_.at(term, lane))) return 0;
    }
    for (std::size_t term = 0; term < kFodTerms; ++term)
      block.output(term)[voxel_[lane]] = fod_.at(term, lane);
    return 1;
  }

  const CsdTables& tables_;
  /// Of signs, for one voxel. They are taken two at a time.
  std::size_t words_;
  LaneSystem system_;
  LaneArray samples_;
  LaneArray waiting_right_;
  LaneArray right_;
  LaneArray fod_;
  LaneArray amplitudes_;
  LaneArray moments_;
  /// The same moments, in a row for each lane.
  AlignedFloats lane_moments_;
  std::vector<std::int32_t> waiting_signs_;
  std::vector<std::int32_t> signs_;
  std::vector<std::uint64_t> old_signs_;
  std::vector<Change> changes_;
  unsigned waiting_are_finite_ = 0;
  std::array<std::size_t, kLanes> voxel_{};
  std::array<int, kLanes> rounds_{};
};

BlockSolver csd_solver(const CsdTables& tables) {
  return
      [lanes = std::make_shared<CsdLanes>(tables)](const VoxelBlock& block) { return lanes->solve(block); };
}

}  // namespace
}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(csd_solver);

SolverMaker csd_simd(const Deconvolution& problem) {
  const auto tables = std::make_shared<const CsdTables>(problem, SoftConstraints(problem),
                                                        harmonic_matrix(problem.directions, problem.degree));
  return [tables] { return HWY_DYNAMIC_DISPATCH(csd_solver)(*tables); };
}

}  // namespace tracta::mri
#endif
