#include "mri/volume/rows.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/volume/rows.cpp"
#include <hwy/foreach_target.h>

#include "base/math/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {
using namespace tracta::HWY_NAMESPACE;
namespace {

template <std::size_t kVectors>
HWY_INLINE void combine_block(std::span<const float* const> rows, const float* weights, std::size_t at,
                              float* sum) {
  Floats totals[kVectors];
  HWY_UNROLL(8) for (std::size_t v = 0; v < kVectors; ++v) totals[v] = zeros();
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Floats weight = splat(weights[row]);
    const float* const from = rows[row] + at;
    HWY_UNROLL(8)
    for (std::size_t v = 0; v < kVectors; ++v) totals[v] = MulAdd(weight, load(from + v * kLanes), totals[v]);
  }
  HWY_UNROLL(8) for (std::size_t v = 0; v < kVectors; ++v) store(totals[v], sum + at + v * kLanes);
}

/// The last block overlaps the one before it.
template <std::size_t kVectors>
HWY_INLINE void combine_blocks(std::span<const float* const> rows, const float* weights,
                               std::span<float> sum) {
  constexpr std::size_t kBlock = kVectors * kLanes;
  for (std::size_t at = 0; at < sum.size(); at += kBlock)
    combine_block<kVectors>(rows, weights, std::min(at, sum.size() - kBlock), sum.data());
}

}  // namespace

/// Returns false for rows shorter than a vector.
bool combine_lanes(std::span<const float* const> rows, const float* weights, std::span<float> sum) {
  if (sum.size() >= 8 * kLanes) {
    combine_blocks<8>(rows, weights, sum);
  } else if (sum.size() >= kLanes) {
    combine_blocks<1>(rows, weights, sum);
  }
  return sum.size() >= kLanes;
}

/// Adds to the lower triangle, and returns how far it came. Floats sum only short stretches.
std::size_t multiply_lanes(std::span<const float* const> rows, std::size_t length, Matrix& products) {
  constexpr std::size_t kStretch = 512;
  constexpr std::size_t kAtOnce = 4;
  const std::size_t whole = length / kLanes * kLanes;
  for (std::size_t first = 0; first < whole; first += kStretch) {
    const std::size_t end = std::min(whole, first + kStretch);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t column = 0; column <= row; column += kAtOnce) {
        Floats totals[kAtOnce];
        const float* others[kAtOnce];
        HWY_UNROLL(8) for (std::size_t k = 0; k < kAtOnce; ++k) {
          totals[k] = zeros();
          others[k] = rows[std::min(column + k, row)];
        }
        for (std::size_t at = first; at < end; at += kLanes) {
          const Floats own = load(rows[row] + at);
          HWY_UNROLL(8)
          for (std::size_t k = 0; k < kAtOnce; ++k) totals[k] = MulAdd(own, load(others[k] + at), totals[k]);
        }
        HWY_UNROLL(8) for (std::size_t k = 0; k < kAtOnce; ++k) {
          if (column + k <= row) products(row, column + k) += lane_sum(totals[k]);
        }
      }
    }
  }
  return whole;
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(combine_lanes);
HWY_EXPORT(multiply_lanes);

void combine_rows(std::span<const float* const> rows, std::span<const float> weights, std::span<float> sum,
                  CpuBackend backend) {
  if (backend == CpuBackend::simd && HWY_DYNAMIC_DISPATCH(combine_lanes)(rows, weights.data(), sum)) return;
  for (std::size_t at = 0; at < sum.size(); ++at) {
    double total = 0;
    for (std::size_t row = 0; row < rows.size(); ++row) total += double{weights[row]} * rows[row][at];
    sum[at] = static_cast<float>(total);
  }
}

Matrix row_products(std::span<const float* const> rows, std::size_t length, CpuBackend backend) {
  Matrix products(rows.size(), rows.size());
  const std::size_t done =
      backend == CpuBackend::simd ? HWY_DYNAMIC_DISPATCH(multiply_lanes)(rows, length, products) : 0;
  for (std::size_t a = 0; a < rows.size(); ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      for (std::size_t at = done; at < length; ++at) products(a, b) += double{rows[a][at]} * rows[b][at];
      products(b, a) = products(a, b);
    }
  }
  return products;
}

}  // namespace tracta::mri
#endif
