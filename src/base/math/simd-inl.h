// Three-vectors and symmetric matrices with one problem in each lane. Highway includes this once for each
// instruction set. It uses no approximate reciprocal, since those differ between makers of one set.
#if defined(TRACTA_BASE_MATH_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRACTA_BASE_MATH_SIMD_INL_H
#undef TRACTA_BASE_MATH_SIMD_INL_H
#else
#define TRACTA_BASE_MATH_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace tracta::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;
using Flags = hn::Mask<FloatTag>;

inline constexpr FloatTag kFloats;
inline constexpr IntTag kInts;
inline constexpr std::size_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Floats splat(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Floats zeros() { return hn::Zero(kFloats); }
HWY_INLINE Floats load(const float* from) { return hn::LoadU(kFloats, from); }
HWY_INLINE void store(Floats values, float* to) { hn::StoreU(values, kFloats, to); }
HWY_INLINE float lane_sum(Floats values) { return hn::GetLane(hn::SumOfLanes(kFloats, values)); }
HWY_INLINE bool any(Flags flags) { return !hn::AllFalse(kFloats, flags); }

/// Lane i's flag as bit i.
HWY_INLINE unsigned flag_bits(Flags flags) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(kFloats, flags, bytes);
  return bytes[0] | unsigned{bytes[1]} << 8;
}

/// Calls `visit` with each lane whose flag is set.
template <class Visit>
HWY_INLINE void for_each_flag(Flags flags, Visit visit) {
  for (unsigned bits = flag_bits(flags); bits != 0; bits &= bits - 1) {
    visit(static_cast<std::size_t>(__builtin_ctz(bits)));
  }
}

struct Vectors {
  Floats x, y, z;
};

HWY_INLINE Vectors scaled(Floats scale, const Vectors& a) { return {scale * a.x, scale * a.y, scale * a.z}; }
HWY_INLINE Vectors minus(const Vectors& a, const Vectors& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
/// scale · a + b
HWY_INLINE Vectors scale_add(Floats scale, const Vectors& a, const Vectors& b) {
  return {MulAdd(scale, a.x, b.x), MulAdd(scale, a.y, b.y), MulAdd(scale, a.z, b.z)};
}
HWY_INLINE Floats dot(const Vectors& a, const Vectors& b) {
  return MulAdd(a.x, b.x, MulAdd(a.y, b.y, a.z * b.z));
}
HWY_INLINE Vectors pick(Flags flags, const Vectors& yes, const Vectors& no) {
  return {IfThenElse(flags, yes.x, no.x), IfThenElse(flags, yes.y, no.y), IfThenElse(flags, yes.z, no.z)};
}

struct Tensors {
  Floats xx, yy, zz, xy, xz, yz;
};

HWY_INLINE Vectors times(const Tensors& m, const Vectors& v) {
  return {dot({m.xx, m.xy, m.xz}, v), dot({m.xy, m.yy, m.yz}, v), dot({m.xz, m.yz, m.zz}, v)};
}

/// A tensor as `mean · I + spread · shape`, where `shape` has no trace and squares that sum to 6.
/// Its eigenvalues then solve λ³ − 3λ = det(shape), and lie from −2 to 2.
struct SplitTensors {
  Floats mean;
  Floats spread;
  Tensors shape;
};

HWY_INLINE SplitTensors split_tensors(const Tensors& t) {
  const Floats mean = (t.xx + t.yy + t.zz) * splat(1.0F / 3);
  const Vectors diagonal{t.xx - mean, t.yy - mean, t.zz - mean};
  const Vectors off{t.xy, t.xz, t.yz};
  const Floats spread =
      Sqrt(MulAdd(dot(diagonal, diagonal), splat(1.0F / 6), dot(off, off) * splat(1.0F / 3)));
  const Floats scale = splat(1) / Max(spread, splat(1e-18F));
  return {
      mean,
      spread,
      {scale * diagonal.x, scale * diagonal.y, scale * diagonal.z, scale * t.xy, scale * t.xz, scale * t.yz}};
}

HWY_INLINE Floats determinant(const Tensors& m) {
  return dot({m.xx, m.xy, m.xz}, {MulSub(m.yy, m.zz, m.yz * m.yz), MulSub(m.xz, m.yz, m.xy * m.zz),
                                  MulSub(m.xy, m.yz, m.xz * m.yy)});
}

/// The largest root of λ³ − 3λ = det, which is 2 cos(acos(det / 2) / 3). As a function of
/// t = √(1 + det / 2) it is smooth, and this Chebyshev interpolant is within 4e-7 of it.
HWY_INLINE Floats largest_root(Floats det) {
  const Floats t2 = Max(MulAdd(det, splat(0.5F), splat(1)), zeros());
  const Floats t = Sqrt(t2);
  const Floats high =
      MulAdd(t2, splat(-0.000525872753F), MulAdd(t, splat(0.00371293059F), splat(-0.0131998747F)));
  const Floats middle = MulAdd(t2, high, MulAdd(t, splat(0.0363981542F), splat(-0.110805471F)));
  return MulAdd(t2, middle, MulAdd(t, splat(0.816470606F), splat(1.00000037F)));
}

/// The eigenvector of a shape's largest or smallest eigenvalue, not of unit length, with its largest
/// component positive. Every column of the adjugate of (shape − λI) lies along it; this takes the longest.
HWY_INLINE Vectors outer_eigenvector(const Tensors& shape, Floats eigenvalue) {
  const Floats a = shape.xx - eigenvalue;
  const Floats b = shape.yy - eigenvalue;
  const Floats c = shape.zz - eigenvalue;
  const Floats xx = MulSub(b, c, shape.yz * shape.yz);
  const Floats yy = MulSub(a, c, shape.xz * shape.xz);
  const Floats zz = MulSub(a, b, shape.xy * shape.xy);
  const Floats xy = MulSub(shape.xz, shape.yz, shape.xy * c);
  const Floats xz = MulSub(shape.xy, shape.yz, shape.xz * b);
  const Floats yz = MulSub(shape.xy, shape.xz, shape.yz * a);
  return pick(Gt(zz, Max(xx, yy)), {xz, yz, zz}, pick(Gt(yy, xx), {xy, yy, yz}, {xx, xy, xz}));
}

}  // namespace tracta::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
