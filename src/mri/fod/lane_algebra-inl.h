// Linear algebra with one voxel in each lane. An array's element i is the vector at `i · kLanes`.
#if defined(TRACTA_FOD_LANE_ALGEBRA_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRACTA_FOD_LANE_ALGEBRA_INL_H
#undef TRACTA_FOD_LANE_ALGEBRA_INL_H
#else
#define TRACTA_FOD_LANE_ALGEBRA_INL_H
#endif

#include "base/math/aligned_floats.hpp"
#include "base/math/simd-inl.h"
#include "mri/fod/lane_tables.hpp"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {

using namespace tracta::HWY_NAMESPACE;

/// Zeroed, with room past its end for the padding of a panel.
class LaneArray {
 public:
  explicit LaneArray(std::size_t count) : floats_((count + PanelMatrix::kPanelRows) * kLanes) {}

  HWY_INLINE Floats operator[](std::size_t index) const { return load(data() + index * kLanes); }
  HWY_INLINE void set(std::size_t index, Floats values) const { store(values, data() + index * kLanes); }
  float& at(std::size_t index, std::size_t lane) const { return data()[index * kLanes + lane]; }
  float* data() const { return floats_.data(); }

 private:
  AlignedFloats floats_;
};

/// to = matrix · from, whose elements lie `stride` floats apart.
HWY_NOINLINE inline void multiply(const PanelMatrix& matrix, const float* HWY_RESTRICT from,
                                  float* HWY_RESTRICT to, std::size_t stride = kLanes) {
  constexpr std::size_t kRows = PanelMatrix::kPanelRows;
  const float* factors = matrix.values.data();
  for (std::size_t row = 0; row < matrix.rows; row += kRows) {
    Floats sums[kRows];
#pragma GCC unroll 12
    for (Floats& sum : sums) sum = zeros();
    for (std::size_t column = 0; column < matrix.columns; ++column, factors += kRows) {
      const Floats value = load(from + column * stride);
#pragma GCC unroll 12
      for (std::size_t i = 0; i < kRows; ++i) sums[i] = MulAdd(splat(factors[i]), value, sums[i]);
    }
#pragma GCC unroll 12
    for (std::size_t i = 0; i < kRows; ++i) store(sums[i], to + (row + i) * kLanes);
  }
}

/// The normal equations of a recipe, solved by Cholesky's method in blocks of 3×3, which fit 16 registers.
class LaneSystem {
 public:
  explicit LaneSystem(const NormalRecipe& recipe)
      : recipe_(recipe), triangle_(band_start(recipe.bands) + 1) {}

  HWY_NOINLINE void build(const float* HWY_RESTRICT moments) {
    float* HWY_RESTRICT const triangle = triangle_.data();
    const float* factor = recipe_.factors.data();
    const std::size_t to_sine = recipe_.sine_offset * kLanes;
    const auto sum_series = [&](NormalRecipe::Series series, Floats& cosine, Floats& sine) HWY_ATTR {
      const float* moment = moments + series.first * kLanes;
      for (const float* const end = factor + series.count; factor != end; ++factor, moment += kLanes) {
        cosine = MulAdd(splat(*factor), load(moment), cosine);
        sine = MulAdd(splat(*factor), load(moment + to_sine), sine);
      }
    };
    for (const NormalRecipe::Quartet& quartet : recipe_.quartets) {
      Floats sum_cosine = zeros(), sum_sine = zeros(), difference_cosine = zeros(), difference_sine = zeros();
      sum_series(quartet.sum, sum_cosine, sum_sine);
      sum_series(quartet.difference, difference_cosine, difference_sine);
      store(difference_cosine + sum_cosine + splat(quartet.base[0]), triangle + quartet.slots[0] * kLanes);
      store(difference_cosine - sum_cosine + splat(quartet.base[1]), triangle + quartet.slots[1] * kLanes);
      store(sum_sine + difference_sine + splat(quartet.base[2]), triangle + quartet.slots[2] * kLanes);
      store(sum_sine - difference_sine + splat(quartet.base[3]), triangle + quartet.slots[3] * kLanes);
    }
    for (const auto& [slot, value] : recipe_.constants) store(splat(value), triangle + slot * kLanes);
  }

  HWY_INLINE Floats diagonal(std::size_t row) const { return triangle_[triangle_slot(row, row)]; }
  HWY_INLINE void set_diagonal(std::size_t row, Floats value) {
    triangle_.set(triangle_slot(row, row), value);
  }

  /// In place. The diagonal gets its reciprocals.
  HWY_NOINLINE void factorise() {
    for (std::size_t band = 0; band < recipe_.bands; ++band) {
      float* const rows = band_at(band);
      for (std::size_t above = 0; above < band; ++above) {
        const float* const other = band_at(above);
        float* const block = rows + above * kBlock;
        Block b = reduced<false>(rows, other, block);
        const float* const corner = other + above * kBlock;
#pragma GCC unroll 3
        for (std::size_t row = 0; row < kBandRows; ++row) {
          substitute(corner, b.at[0][row], b.at[1][row], b.at[2][row]);
#pragma GCC unroll 3
          for (std::size_t column = 0; column < kBandRows; ++column)
            store(b.at[column][row], block + place(row, column));
        }
      }
      factorise_corner(reduced<true>(rows, rows, rows + band * kBlock), rows + band * kBlock);
    }
  }

  /// Replaces a right side, padded with zeros to whole bands, by the solution.
  HWY_NOINLINE void solve(float* HWY_RESTRICT x) const {
    constexpr std::size_t kColumn = kBandRows * kLanes;
    for (std::size_t band = 0; band < recipe_.bands; ++band) {
      const float* entry = band_at(band);
      float* const own = x + band * kColumn;
      Floats x0 = load(own), x1 = load(own + kLanes), x2 = load(own + 2 * kLanes);
      for (const float* known = x; known != own; known += kLanes, entry += kColumn) {
        x0 = NegMulAdd(load(entry), load(known), x0);
        x1 = NegMulAdd(load(entry + kLanes), load(known), x1);
        x2 = NegMulAdd(load(entry + 2 * kLanes), load(known), x2);
      }
      substitute(entry, x0, x1, x2);
      store_three(x0, x1, x2, own);
    }
    for (std::size_t band = recipe_.bands; band-- > 0;) {
      const float* entry = band_at(band) + band * kBlock;
      float* const own = x + band * kColumn;
      const auto at = [entry](std::size_t row, std::size_t column)
                          HWY_ATTR { return load(entry + place(row, column)); };
      const Floats x2 = load(own + 2 * kLanes) * at(2, 2);
      const Floats x1 = NegMulAdd(at(2, 1), x2, load(own + kLanes)) * at(1, 1);
      const Floats x0 = NegMulAdd(at(1, 0), x1, NegMulAdd(at(2, 0), x2, load(own))) * at(0, 0);
      store_three(x0, x1, x2, own);
      for (float* open = own; open != x;) {
        open -= kLanes;
        entry -= kColumn;
        store(NegMulAdd(
                  load(entry), x0,
                  NegMulAdd(load(entry + kLanes), x1, NegMulAdd(load(entry + 2 * kLanes), x2, load(open)))),
              open);
      }
    }
  }

 private:
  static constexpr std::size_t kBlock = kBandRows * kBandRows * kLanes;

  struct Block {
    /// [column][row]
    Floats at[kBandRows][kBandRows];
  };

  static constexpr std::size_t place(std::size_t row, std::size_t column) {
    return (column * kBandRows + row) * kLanes;
  }
  float* band_at(std::size_t band) const { return triangle_.data() + band_start(band) * kLanes; }

  static HWY_INLINE void store_three(Floats x0, Floats x1, Floats x2, float* to) {
    store(x0, to);
    store(x1, to + kLanes);
    store(x2, to + 2 * kLanes);
  }

  /// The block of `rows` at `block`, less the products of the two bands' columns before it.
  template <bool kIsCorner>
  static HWY_INLINE Block reduced(const float* rows, const float* other, const float* block) {
    Block b;
#pragma GCC unroll 9
    for (std::size_t i = 0; i < kBandRows * kBandRows; ++i)
      b.at[i / kBandRows][i % kBandRows] = load(block + i * kLanes);
    for (; rows != block; rows += kBandRows * kLanes, other += kBandRows * kLanes) {
      const Floats own[kBandRows] = {load(rows), load(rows + kLanes), load(rows + 2 * kLanes)};
#pragma GCC unroll 3
      for (std::size_t column = 0; column < kBandRows; ++column) {
        const Floats theirs = kIsCorner ? own[column] : load(other + column * kLanes);
#pragma GCC unroll 3
        for (std::size_t row = 0; row < kBandRows; ++row) {
          if (!kIsCorner || row >= column) b.at[column][row] = NegMulAdd(own[row], theirs, b.at[column][row]);
        }
      }
    }
    return b;
  }

  /// Forwards, through a factorised corner.
  static HWY_INLINE void substitute(const float* corner, Floats& x0, Floats& x1, Floats& x2) {
    x0 = x0 * load(corner + place(0, 0));
    x1 = NegMulAdd(load(corner + place(1, 0)), x0, x1) * load(corner + place(1, 1));
    x2 = NegMulAdd(load(corner + place(2, 1)), x1, NegMulAdd(load(corner + place(2, 0)), x0, x2)) *
         load(corner + place(2, 2));
  }

  static HWY_INLINE void factorise_corner(const Block& b, float* corner) {
    // A pivot that rounding has eaten is held at the size of that rounding.
    const auto inverse_root = [corner](Floats pivot, std::size_t i) HWY_ATTR {
      return splat(1) / Sqrt(Max(pivot, splat(1e-7F) * load(corner + place(i, i))));
    };
    const Floats d0 = inverse_root(b.at[0][0], 0);
    const Floats l10 = b.at[0][1] * d0, l20 = b.at[0][2] * d0;
    const Floats d1 = inverse_root(NegMulAdd(l10, l10, b.at[1][1]), 1);
    const Floats l21 = NegMulAdd(l20, l10, b.at[1][2]) * d1;
    const Floats d2 = inverse_root(NegMulAdd(l21, l21, NegMulAdd(l20, l20, b.at[2][2])), 2);
    store_three(d0, l10, l20, corner);
    store(d1, corner + place(1, 1));
    store(l21, corner + place(2, 1));
    store(d2, corner + place(2, 2));
  }

  const NormalRecipe& recipe_;
  LaneArray triangle_;
};

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
