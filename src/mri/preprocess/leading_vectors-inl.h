// The eigenvectors of a symmetric matrix whose eigenvalues pass a threshold. Reflections make the matrix
// tridiagonal, with its rows across the lanes. Then each lane finds one eigenvalue by bisection, and its
// vector by a twisted factorisation (Parlett and Dhillon, Linear Algebra Appl 267, 1997).
#if defined(TRACTA_MRI_PREPROCESS_LEADING_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRACTA_MRI_PREPROCESS_LEADING_VECTORS_INL_H
#undef TRACTA_MRI_PREPROCESS_LEADING_VECTORS_INL_H
#else
#define TRACTA_MRI_PREPROCESS_LEADING_VECTORS_INL_H
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <vector>

#include "base/math/aligned_floats.hpp"
#include "base/math/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {

using namespace tracta::HWY_NAMESPACE;

/// Rows are padded to whole vectors, and matrices to blocks of four rows.
inline constexpr std::size_t kRowPadding = std::max<std::size_t>(kLanes, 4);

HWY_INLINE std::size_t padded(std::size_t count) {
  return (count + kRowPadding - 1) / kRowPadding * kRowPadding;
}

/// `length` is of whole vectors, or the rows go on in zeros to the end of one.
HWY_INLINE float row_dot(const float* a, const float* b, std::size_t length) {
  Floats sum = zeros();
  for (std::size_t at = 0; at < length; at += kLanes) sum = MulAdd(load(a + at), load(b + at), sum);
  return lane_sum(sum);
}

/// to = a · x + b · y
HWY_INLINE void row_blend(float a, const float* x, float b, const float* y, std::size_t length, float* to) {
  for (std::size_t at = 0; at < length; at += kLanes)
    store(MulAdd(splat(a), load(x + at), splat(b) * load(y + at)), to + at);
}

class LeadingVectors {
 public:
  explicit LeadingVectors(std::size_t size)
      : size_(size),
        stride_(padded(size)),
        matrix_(stride_ * stride_),
        vectors_(stride_ * stride_),
        updates_(2 * stride_),
        nothing_(stride_),
        lanes_(4 * size * kLanes),
        diagonal_(size),
        beside_(size),
        beside_squared_(size),
        values_(stride_) {}

  /// For the caller to fill, in both triangles. Rows are `padded(size)` apart.
  float* matrix() const { return matrix_.data(); }
  /// Falling.
  float value(std::size_t index) const { return values_[index]; }
  /// Orthonormal rows, laid out as the matrix is.
  float* vectors() const { return vectors_.data(); }

  /// Spoils the matrix, whose eigenvalues are from 0 to `trace`. Returns how many pass the threshold, or
  /// nothing where two of those are too alike for floats to part their vectors.
  std::optional<std::size_t> find(float threshold, float trace) {
    if (trace <= threshold) return 0;
    reduce();
    const std::size_t count =
        size_ - static_cast<std::size_t>(GetLane(counts_below<1>({splat(threshold)})[0]));
    for (std::size_t first = 0; first < count; first += kLanes) {
      const Floats values = bisect(first, count, threshold, 1.01F * trace);
      store(values, &values_[first]);
      find_tridiagonal_vectors(values);
      reflect_back();
      for (std::size_t lane = 0; lane < std::min(kLanes, count - first); ++lane) {
        for (std::size_t i = 0; i < size_; ++i)
          vectors()[(first + lane) * stride_ + i] = lanes_.data()[i * kLanes + lane];
      }
    }
    return orthonormalise(count) ? std::optional(count) : std::nullopt;
  }

 private:
  /// Applies the last reflection, A −= v·wᵀ + w·vᵀ, to the first `count` rows of some columns, and meanwhile
  /// multiplies those by the next one's vector u.
  template <std::size_t kVectors>
  HWY_INLINE void update_columns(std::size_t count, std::size_t at, const float* v, const float* w,
                                 const float* u, float* product) const {
    Floats of_v[kVectors], of_w[kVectors], sums[kVectors];
    HWY_UNROLL(3) for (std::size_t k = 0; k < kVectors; ++k) {
      of_v[k] = load(v + at + k * kLanes);
      of_w[k] = load(w + at + k * kLanes);
      sums[k] = zeros();
    }
    float* row = matrix() + at;
    const std::size_t stride = stride_;
    for (std::size_t i = 0; i < count; ++i, row += stride) {
      const Floats own_v = splat(v[i]), own_w = splat(w[i]), own_u = splat(u[i]);
      HWY_UNROLL(3) for (std::size_t k = 0; k < kVectors; ++k) {
        const Floats entry = NegMulAdd(own_v, of_w[k], NegMulAdd(own_w, of_v[k], load(row + k * kLanes)));
        store(entry, row + k * kLanes);
        sums[k] = MulAdd(own_u, entry, sums[k]);
      }
    }
    HWY_UNROLL(3) for (std::size_t k = 0; k < kVectors; ++k) store(sums[k], product + at + k * kLanes);
  }

  /// From the last row up, so that what is left always starts at a whole vector. Row k is left holding the
  /// vector u of its reflection I − u·uᵀ, which is 0 from column k on.
  void reduce() {
    const float *v = nothing_.data(), *w = nothing_.data();
    for (std::size_t k = size_; k-- > 0;) {
      float* const u = matrix() + k * stride_;
      const Floats own_v = splat(v[k]), own_w = splat(w[k]);
      diagonal_[k] = u[k] - 2 * v[k] * w[k];
      if (k == 0) break;
      const float last = u[k - 1] - v[k] * w[k - 1] - w[k] * v[k - 1];
      const Floats end = splat(static_cast<float>(k - 1));
      Floats squares = zeros();
      for (std::size_t at = 0; at < k; at += kLanes) {
        const Floats entry = NegMulAdd(own_v, load(w + at), NegMulAdd(own_w, load(v + at), load(u + at)));
        const Floats kept = IfThenElseZero(Lt(Iota(kFloats, static_cast<float>(at)), end), entry);
        store(kept, u + at);
        squares = MulAdd(kept, kept, squares);
      }
      const float length = std::copysign(std::sqrt(lane_sum(squares) + last * last), last);
      const float scale = std::abs(length) > 1e-12F ? 1 / std::sqrt(length * (length + last)) : 0;
      beside_[k] = -length;
      // Never 0, so that a pivot of 0 gives infinity and not NaN.
      beside_squared_[k] = length * length + 1e-20F;
      for (std::size_t at = 0; at < k; at += kLanes) {
        const Flags is_last = Eq(Iota(kFloats, static_cast<float>(at)), end);
        store(splat(scale) * IfThenElse(is_last, splat(last + length), load(u + at)), u + at);
      }

      float* const next_w = updates_.data() + k % 2 * stride_;
      std::size_t at = 0;
      for (; at + 2 * kLanes < k; at += 3 * kLanes) update_columns<3>(k, at, v, w, u, next_w);
      if (at + kLanes < k) {
        update_columns<2>(k, at, v, w, u, next_w);
      } else if (at < k) {
        update_columns<1>(k, at, v, w, u, next_w);
      }
      row_blend(-row_dot(u, next_w, k) / 2, u, 1, next_w, k, next_w);
      v = u;
      w = next_w;
    }
  }

  /// How many eigenvalues lie below each shift: the negative pivots of T − shift.
  template <std::size_t kShifts>
  HWY_INLINE std::array<Ints, kShifts> counts_below(const std::array<Floats, kShifts>& shifts) const {
    std::array<Ints, kShifts> counts;
    Floats pivots[kShifts];
    HWY_UNROLL(3) for (std::size_t k = 0; k < kShifts; ++k) {
      counts[k] = Zero(kInts);
      pivots[k] = splat(INFINITY);
    }
    for (std::size_t i = 0; i < size_; ++i) {
      const Floats own = splat(diagonal_[i]), squared = splat(beside_squared_[i]);
      HWY_UNROLL(3) for (std::size_t k = 0; k < kShifts; ++k) {
        pivots[k] = (own - shifts[k]) - squared / pivots[k];
        counts[k] = counts[k] - hn::ShiftRight<31>(BitCast(kInts, pivots[k]));
      }
    }
    return counts;
  }

  /// The bits of a positive float rise with its logarithm, so quartering them gives small eigenvalues the
  /// same relative precision as large ones. Spare lanes repeat the last eigenvalue.
  Floats bisect(std::size_t first, std::size_t count, float least, float most) const {
    const Ints rank = Min(Iota(kInts, static_cast<int>(first)), Set(kInts, static_cast<int>(count) - 1));
    const Ints rising_rank = Set(kInts, static_cast<int>(size_) - 1) - rank;
    Ints low = BitCast(kInts, splat(least));
    int width = std::bit_cast<int>(most) - std::bit_cast<int>(least);
    // To 16 units in the last place.
    while (width > 16) {
      width = (width + 3) / 4;
      const Ints step = Set(kInts, width), one = low + step, two = one + step, three = two + step;
      const auto counts =
          counts_below<3>({BitCast(kFloats, one), BitCast(kFloats, two), BitCast(kFloats, three)});
      low = IfThenElse(
          Gt(counts[0], rising_rank), low,
          IfThenElse(Gt(counts[1], rising_rank), one, IfThenElse(Gt(counts[2], rising_rank), two, three)));
    }
    return BitCast(kFloats, low + Set(kInts, width / 2));
  }

  /// Leaves entry i of each lane's vector at `lanes_[i * kLanes + lane]`.
  void find_tridiagonal_vectors(Floats values) {
    float *const vector = lanes_.data(), *const down_pivots = vector + size_ * kLanes;
    float *const down_ratios = down_pivots + size_ * kLanes, *const up_ratios = down_ratios + size_ * kLanes;
    const Floats least = values * splat(1e-9F);
    const auto guarded = [&](Floats pivot)
                             HWY_ATTR { return IfThenElse(Lt(Abs(pivot), least), least, pivot); };
    Floats fall = zeros();
    for (std::size_t i = 0; i < size_; ++i) {
      const Floats pivot = guarded(splat(diagonal_[i]) - values - fall);
      const Floats beside = splat(i + 1 < size_ ? beside_[i + 1] : 0), ratio = beside / pivot;
      store(pivot, down_pivots + i * kLanes);
      store(ratio, down_ratios + i * kLanes);
      fall = ratio * beside;
    }
    // The two factorisations meet at the entry where the vector is largest.
    Floats rise = zeros(), smallest = splat(INFINITY), twist = zeros();
    for (std::size_t i = size_; i-- > 0;) {
      const Floats residual = Abs(load(down_pivots + i * kLanes) - rise);
      twist = IfThenElse(Lt(residual, smallest), splat(static_cast<float>(i)), twist);
      smallest = Min(smallest, residual);
      const Floats ratio = splat(beside_[i]) / guarded(splat(diagonal_[i]) - values - rise);
      store(ratio, up_ratios + i * kLanes);
      rise = ratio * splat(beside_[i]);
    }
    // Entries fall off so fast that they would soon be subnormal, which is slow.
    const auto next = [](Floats entry, const float* ratio) HWY_ATTR {
      const Floats product = Neg(load(ratio) * entry);
      return IfThenZeroElse(Lt(Abs(product), splat(1e-18F)), product);
    };
    Floats entry = zeros();
    for (std::size_t i = size_; i-- > 0;) {
      entry = IfThenElse(Eq(twist, splat(static_cast<float>(i))), splat(1),
                         next(entry, down_ratios + i * kLanes));
      store(entry, vector + i * kLanes);
    }
    for (std::size_t i = 1; i < size_; ++i) {
      entry = IfThenElse(Lt(twist, splat(static_cast<float>(i))), next(entry, up_ratios + i * kLanes),
                         load(vector + i * kLanes));
      store(entry, vector + i * kLanes);
    }
  }

  void reflect_back() {
    float* const vector = lanes_.data();
    for (std::size_t k = 1; k < size_; ++k) {
      const float* const u = matrix() + k * stride_;
      Floats sums[4] = {zeros(), zeros(), zeros(), zeros()};
      std::size_t i = 0;
      for (; i + 4 <= k; i += 4) {
        HWY_UNROLL(4)
        for (std::size_t j = 0; j < 4; ++j)
          sums[j] = MulAdd(splat(u[i + j]), load(vector + (i + j) * kLanes), sums[j]);
      }
      for (; i < k; ++i) sums[0] = MulAdd(splat(u[i]), load(vector + i * kLanes), sums[0]);
      const Floats along = (sums[0] + sums[1]) + (sums[2] + sums[3]);
      for (i = 0; i < k; ++i)
        store(NegMulAdd(splat(u[i]), along, load(vector + i * kLanes)), vector + i * kLanes);
    }
  }

  /// Rounding mixes the vectors of eigenvalues that lie close together.
  bool orthonormalise(std::size_t count) const {
    for (std::size_t k = 0; k < count; ++k) {
      float* const own = vectors() + k * stride_;
      const float before = row_dot(own, own, size_);
      for (std::size_t other = 0; other < k; ++other) {
        if (values_[other] > 1.05F * values_[k]) continue;
        const float* const earlier = vectors() + other * stride_;
        row_blend(-row_dot(own, earlier, size_), earlier, 1, own, size_, own);
      }
      const float after = row_dot(own, own, size_);
      if (!(after > before / 4 && after < 1e30F)) return false;
      row_blend(1 / std::sqrt(after), own, 0, own, size_, own);
    }
    return true;
  }

  std::size_t size_;
  std::size_t stride_;
  AlignedFloats matrix_;
  AlignedFloats vectors_;
  /// The vectors w of the last reflection and of the next.
  AlignedFloats updates_;
  AlignedFloats nothing_;
  AlignedFloats lanes_;
  std::vector<float> diagonal_;
  /// Entry i lies between rows i − 1 and i.
  std::vector<float> beside_;
  std::vector<float> beside_squared_;
  std::vector<float> values_;
};

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
