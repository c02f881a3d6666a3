// The maps with voxels across the lanes; measures_reference.cpp defines them.
#include <numbers>

#include "mri/kurtosis/backends.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/kurtosis/measures_simd.cpp"
#include <hwy/foreach_target.h>

#include "mri/dti/eigen-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {
namespace {

/// One group's kurtosis tensors, where they lie in the block.
struct Quartics {
  HWY_INLINE Floats operator[](std::size_t term) const { return load(first + term * stride); }

  /// W_ijkl·v_k·v_l.
  HWY_INLINE Tensors contracted(const Vectors& v) const {
    const Vectors squares{v.x * v.x, v.y * v.y, v.z * v.z};
    const Vectors products = scaled(splat(2), {v.x * v.y, v.x * v.z, v.y * v.z});
    const Quartics& w = *this;
    return {dot({w[0], w[9], w[10]}, squares) + dot({w[3], w[4], w[12]}, products),
            dot({w[9], w[1], w[11]}, squares) + dot({w[5], w[13], w[7]}, products),
            dot({w[10], w[11], w[2]}, squares) + dot({w[14], w[6], w[8]}, products),
            dot({w[3], w[5], w[14]}, squares) + dot({w[9], w[12], w[13]}, products),
            dot({w[4], w[13], w[6]}, squares) + dot({w[12], w[10], w[14]}, products),
            dot({w[12], w[7], w[8]}, squares) + dot({w[13], w[14], w[11]}, products)};
  }

  const float* first;
  std::size_t stride;
};

/// W_iijj in the eigenvectors' axes, as a symmetric matrix over i and j.
HWY_INLINE Tensors in_eigen_axes(const Quartics& w, const EigenSystems& e) {
  const auto along = [](const Tensors& t, const Vectors& v) HWY_ATTR { return dot(v, times(t, v)); };
  const Tensors first = w.contracted(e.v1);
  const Tensors second = w.contracted(e.v2);
  return {along(first, e.v1), along(second, e.v2), along(w.contracted(e.v3), e.v3),
          along(first, e.v2), along(first, e.v3),  along(second, e.v3)};
}

/// MK = ¾ ∫ s·uᵀWu·√(u₁u₂u₃) ds from 0 to ∞, with uᵢ = 1 / (1 + s·λᵢ) and λ in units of MD. Over ln s the
/// trapezoid rule is within 1e-6 at steps of 1. Unlike the elliptic integrals of the usual closed form, it
/// needs no special case for equal eigenvalues.
HWY_INLINE Floats mean_kurtosis(const Tensors& w, const Vectors& eigenvalues) {
  constexpr int kNodes = 30;
  Floats sum = zeros();
  float s = 1e-4F;
  for (int node = 0; node < kNodes; ++node, s *= std::numbers::e_v<float>) {
    const Vectors d = scale_add(splat(s), eigenvalues, {splat(1), splat(1), splat(1)});
    const Floats product = splat(1) / (d.x * d.y * d.z);
    const Vectors u = scaled(splat(s) * product, {d.y * d.z, d.x * d.z, d.x * d.y});
    sum = MulAdd(dot(u, times(w, u)), Sqrt(product), sum);
  }
  return splat(0.75F) * sum;
}

HWY_INLINE Floats radial_kurtosis(const Tensors& w, const Vectors& eigenvalues) {
  const Floats p = Sqrt(eigenvalues.y);
  const Floats q = Sqrt(eigenvalues.z);
  const Floats sum = p + q;
  const Vectors factors{(sum + p) / (p * eigenvalues.y), (sum + q) / (q * eigenvalues.z), splat(6) / (p * q)};
  return dot({w.yy, w.zz, w.yz}, factors) / (splat(2) * sum * sum);
}

HWY_INLINE Floats kurtosis_anisotropies(const Quartics& w) {
  const Floats mean = MulAdd(splat(2), w[9] + w[10] + w[11], w[0] + w[1] + w[2]) * splat(0.2F);
  // In units of the largest term, whose square might overflow.
  Floats largest = splat(kMinMeanForKfa);
  for (std::size_t term = 0; term < kKurtosisTerms; ++term) largest = Max(largest, Abs(w[term]));
  const Floats scale = splat(1) / largest;
  Floats deviations = zeros();
#pragma GCC unroll 15
  for (std::size_t term = 0; term < kKurtosisTerms; ++term) {
    const int copies = kQuarticTerms[term].copies;
    const float isotropic = copies == 1 ? 1 : copies == 6 ? 1.0F / 3 : 0;
    const Floats deviation = NegMulAdd(splat(isotropic), mean, w[term]) * scale;
    deviations = MulAdd(splat(static_cast<float>(copies)) * deviation, deviation, deviations);
  }
  // The isotropic part is orthogonal to the rest, and its squares sum to five times the mean's.
  const Floats squares = MulAdd(splat(5) * (mean * scale), mean * scale, deviations);
  return IfThenElseZero(Gt(mean, splat(kMinMeanForKfa)), Sqrt(deviations / squares));
}

}  // namespace

std::size_t measure_kurtosis_lanes(const VoxelBlock& block) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < block.voxels; at += kLanes) {
    const auto d = [&](std::size_t row) HWY_ATTR { return load(block.output(row) + at); };
    const Quartics w{block.output(kDiffusionTerms) + at, block.stride};
    store(kurtosis_anisotropies(w), block.output(kKfaRow) + at);

    const EigenSystems e = eigen_systems({d(0), d(1), d(2), d(3), d(4), d(5)});
    const Flags positive = Gt(e.l3, splat(kMinKurtosisEigenvalue));
    if (!any(positive)) continue;
    count += CountTrue(kFloats, positive);
    const Vectors eigenvalues = pick(positive, scaled(splat(3) / (e.l1 + e.l2 + e.l3), {e.l1, e.l2, e.l3}),
                                     {splat(1), splat(1), splat(1)});
    const Tensors even = in_eigen_axes(w, e);
    const auto put = [&](std::size_t row, Floats kurtosis) HWY_ATTR {
      store(IfThenElseZero(positive, Clamp(kurtosis, splat(kLeastKurtosis), splat(kMostKurtosis))),
            block.output(row) + at);
    };
    put(kMkRow, mean_kurtosis(even, eigenvalues));
    put(kAkRow, even.xx / (eigenvalues.x * eigenvalues.x));
    put(kRkRow, radial_kurtosis(even, eigenvalues));
  }
  return count;
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(measure_kurtosis_lanes);

std::size_t measure_kurtosis_simd(const VoxelBlock& block) {
  return HWY_DYNAMIC_DISPATCH(measure_kurtosis_lanes)(block);
}

}  // namespace tracta::mri
#endif
