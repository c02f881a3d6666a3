// What the fits to the logarithm of the signal share, with one voxel in each lane. Logarithms are to base 2.
#if defined(TRACTA_DTI_LOG_SIGNAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRACTA_DTI_LOG_SIGNAL_INL_H
#undef TRACTA_DTI_LOG_SIGNAL_INL_H
#else
#define TRACTA_DTI_LOG_SIGNAL_INL_H
#endif

#include <cmath>

#include "base/math/simd-inl.h"
#include "mri/dti/fit_backends.hpp"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {

using namespace tracta::HWY_NAMESPACE;

/// For a positive, normal float: the exponent, and the series of atanh for a mantissa from √½ to √2.
HWY_INLINE Floats log2_of(Floats x) {
  const Ints bits = BitCast(kInts, x);
  const Ints exponent = hn::ShiftRight<23>(bits - Set(kInts, 0x3F3504F3));
  const Floats mantissa = BitCast(kFloats, bits - hn::ShiftLeft<23>(exponent));
  const Floats s = (mantissa - splat(1)) / (mantissa + splat(1));
  const Floats s2 = s * s;
  constexpr float kScale = 2.88539008F;  // 2 / ln 2
  const Floats series = MulAdd(
      s2, MulAdd(s2, MulAdd(s2, splat(kScale / 7), splat(kScale / 5)), splat(kScale / 3)), splat(kScale));
  return MulAdd(s, series, ConvertTo(kFloats, exponent));
}

/// For x from −125 to 127: Taylor's series for the fraction, within 2e-7.
HWY_INLINE Floats exp2_of(Floats x) {
  const Floats rounder = splat(12582912.0F);  // 1.5 · 2²³: adding it leaves the whole part in the low bits.
  const Floats shifted = x + rounder;
  const Floats f = x - (shifted - rounder);
  const Floats f2 = f * f;
  const Floats high =
      MulAdd(f2, splat(1.54035304e-4F), MulAdd(f, splat(1.33335581e-3F), splat(9.61812911e-3F)));
  const Floats middle = MulAdd(f2, high, MulAdd(f, splat(5.55041087e-2F), splat(0.240226507F)));
  const Floats fraction = MulAdd(f2, middle, MulAdd(f, splat(0.693147181F), splat(1)));
  return BitCast(kFloats, BitCast(kInts, fraction) + hn::ShiftLeft<23>(BitCast(kInts, shifted)));
}

HWY_INLINE Floats log_or_minus_infinity(Floats sample) {
  const Flags usable = And(Ge(sample, splat(kMinUsableSample)), Le(sample, splat(kMaxUsableSample)));
  return IfThenElse(usable, log2_of(IfThenElse(usable, sample, splat(1))), splat(-INFINITY));
}

/// One group's log samples, with −∞ for each that is not usable.
struct LogSamples {
  const float* first;
  std::size_t stride;
  /// Subtracted from each, so that the sums lose no digits to the scan's scale.
  Floats offset;

  HWY_INLINE Floats operator[](std::size_t k) const { return load(first + k * stride) - offset; }
};

HWY_INLINE Flags is_usable(Floats log_sample) { return Gt(log_sample, splat(-INFINITY)); }

/// Each gives the squared weight of a sample, from its logarithm and the predicted one.
struct EqualWeight {
  HWY_INLINE Floats operator()(Floats /*sample*/, Floats /*prediction*/) const { return splat(1); }
};

template <bool kMeasured>
struct SignalWeight {
  HWY_INLINE Floats operator()(Floats sample, Floats prediction) const {
    const Floats bounded =
        Clamp(kMeasured ? sample : prediction, splat(-kMaxLog2Weight), splat(kMaxLog2Weight));
    return exp2_of(bounded + bounded);
  }
};

/// Where an entry lies in a lower triangle that is kept by rows.
constexpr std::size_t entry(std::size_t row, std::size_t column) { return row * (row + 1) / 2 + column; }

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
