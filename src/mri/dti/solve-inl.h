// Least squares with one voxel in each lane. Logarithms are to base 2, and so are the unknowns.
#if defined(TRACTA_DTI_SOLVE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRACTA_DTI_SOLVE_INL_H
#undef TRACTA_DTI_SOLVE_INL_H
#else
#define TRACTA_DTI_SOLVE_INL_H
#endif

#include <cmath>
#include <span>
#include <vector>

#include "mri/dti/log_signal-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {

using namespace tracta::HWY_NAMESPACE;

inline constexpr std::size_t kSignal = kUnknowns - 1;
/// The entries of a lower triangle, by rows.
inline constexpr std::size_t kProducts = kUnknowns * (kUnknowns + 1) / 2;

/// One row of the design, in floats.
struct Row {
  /// Of each two entries. The last entry is 1, so the row itself is at `entry(kSignal, 0)`.
  float products[kProducts];
  float inverse[kUnknowns];

  const float* entries() const { return products + entry(kSignal, 0); }
};

inline std::vector<Row> float_rows(const Design& design) {
  std::vector<Row> rows(design.rows.size());
  for (std::size_t k = 0; k < rows.size(); ++k) {
    for (std::size_t i = 0; i < kUnknowns; ++i) {
      rows[k].inverse[i] = static_cast<float>(design.pseudo_inverse[k][i]);
      for (std::size_t j = 0; j <= i; ++j)
        rows[k].products[entry(i, j)] = static_cast<float>(design.rows[k][i] * design.rows[k][j]);
    }
  }
  return rows;
}

struct Solutions {
  Floats x[kUnknowns];
};

HWY_INLINE Floats predicted(const Row& row, const Solutions& s) {
  const float* const r = row.entries();
  return MulAdd(splat(r[0]), s.x[0], MulAdd(splat(r[1]), s.x[1], MulAdd(splat(r[2]), s.x[2], s.x[kSignal]))) +
         MulAdd(splat(r[3]), s.x[3], MulAdd(splat(r[4]), s.x[4], splat(r[5]) * s.x[5]));
}

/// Not finite in a lane that has an unusable sample.
HWY_INLINE Solutions solve_unweighted(const std::vector<Row>& rows, const LogSamples& samples) {
  Solutions s{zeros(), zeros(), zeros(), zeros(), zeros(), zeros(), zeros()};
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const Floats y = samples[k];
#pragma GCC unroll 7
    for (std::size_t i = 0; i < kUnknowns; ++i) s.x[i] = MulAdd(splat(rows[k].inverse[i]), y, s.x[i]);
  }
  return s;
}

/// The normal equations for a correction to a solution. Solving for that, rather than for the solution,
/// lets each round also remove the rounding error of the last.
class NormalEquations {
 public:
  /// `scratch` holds two vectors a row. `squared_weight` is given a sample and its prediction.
  template <class Weight>
  HWY_INLINE NormalEquations(const std::span<const Row> rows, const LogSamples samples,
                             const Solutions& current, float* HWY_RESTRICT scratch, Weight squared_weight) {
    float* const weights = scratch;
    float* const weighted_errors = scratch + rows.size() * kLanes;
    // Two short loops overlap better than one long chain.
    const std::size_t count = rows.size();
    const Solutions solution{current.x[0], current.x[1], current.x[2], current.x[3],
                             current.x[4], current.x[5], current.x[6]};
    for (std::size_t k = 0; k < count; ++k) store(predicted(rows[k], solution), weights + k * kLanes);
#pragma GCC unroll 2
    for (std::size_t k = 0; k < count; ++k) {
      const Floats y = samples[k];
      const Floats prediction = load(weights + k * kLanes);
      const Floats weight = squared_weight(y, prediction);
      store(IfThenElseZero(is_usable(y), weight), weights + k * kLanes);
      store(IfThenElseZero(is_usable(y), weight * (y - prediction)), weighted_errors + k * kLanes);
    }
    // In parts, so that each part's sums stay in sixteen registers.
    sum_products<0, kProducts / 2>(rows, weights, matrix_);
    sum_products<kProducts / 2, kProducts / 2>(rows, weights, matrix_ + kProducts / 2);
    sum_products<entry(kSignal, 0), kUnknowns>(rows, weighted_errors, right_);
    factorise();
  }

  HWY_INLINE void correct(Solutions& s) {
#pragma GCC unroll 7
    for (std::size_t i = 0; i < kUnknowns; ++i) {
#pragma GCC unroll 7
      for (std::size_t j = 0; j < i; ++j) right_[i] = NegMulAdd(lower_[entry(i, j)], right_[j], right_[i]);
    }
#pragma GCC unroll 7
    for (std::size_t back = 0; back < kUnknowns; ++back) {
      const std::size_t i = kSignal - back;
      right_[i] = right_[i] * inverse_pivots_[i];
#pragma GCC unroll 7
      for (std::size_t j = kSignal; j > i; --j)
        right_[i] = NegMulAdd(lower_[entry(j, i)], right_[j], right_[i]);
      s.x[i] = s.x[i] + right_[i];
    }
  }

  /// The rule of determines_tensor in least_squares.hpp, for weights of 1.
  HWY_INLINE Flags determines_tensor() const {
    Floats largest = zeros();
    for (std::size_t i = 0; i < kSignal; ++i) largest = Max(largest, matrix_[entry(i, i)]);
    Flags sound = Gt(pivots_[kSignal], splat(kMinSignalPivot));
    for (std::size_t i = 0; i < kSignal; ++i)
      sound = And(sound, Gt(pivots_[i], splat(kMinTensorPivot) * largest));
    return sound;
  }

  /// False where a pivot lost so many digits to cancellation that floats will not do.
  HWY_INLINE Flags is_well_conditioned() const {
    Flags sound = Gt(pivots_[0], zeros());
#pragma GCC unroll 7
    for (std::size_t i = 1; i < kUnknowns; ++i)
      sound = And(sound, Gt(pivots_[i], splat(1e-4F) * matrix_[entry(i, i)]));
    return sound;
  }

 private:
  template <std::size_t kFirst, std::size_t kCount>
  static HWY_INLINE void sum_products(std::span<const Row> rows, const float* factors, Floats* totals) {
    Floats sums[kCount];
#pragma GCC unroll 14
    for (Floats& sum : sums) sum = zeros();
    for (const Row& row : rows) {
      const Floats factor = load(factors);
      factors += kLanes;
#pragma GCC unroll 14
      for (std::size_t i = 0; i < kCount; ++i)
        sums[i] = MulAdd(splat(row.products[kFirst + i]), factor, sums[i]);
    }
#pragma GCC unroll 14
    for (std::size_t i = 0; i < kCount; ++i) totals[i] = sums[i];
  }

  /// L·D·Lᵀ, a column at a time.
  HWY_INLINE void factorise() {
    Floats unscaled[kProducts];
#pragma GCC unroll 7
    for (std::size_t j = 0; j < kUnknowns; ++j) {
#pragma GCC unroll 7
      for (std::size_t i = j; i < kUnknowns; ++i) {
        Floats value = matrix_[entry(i, j)];
#pragma GCC unroll 7
        for (std::size_t k = 0; k < j; ++k)
          value = NegMulAdd(unscaled[entry(i, k)], lower_[entry(j, k)], value);
        if (i == j) {
          pivots_[j] = value;
          inverse_pivots_[j] = splat(1) / value;
        } else {
          unscaled[entry(i, j)] = value;
          lower_[entry(i, j)] = value * inverse_pivots_[j];
        }
      }
    }
  }

  Floats matrix_[kProducts];
  Floats lower_[kProducts];
  Floats pivots_[kUnknowns];
  Floats inverse_pivots_[kUnknowns];
  Floats right_[kUnknowns];
};

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
