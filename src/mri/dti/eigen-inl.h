// Eigenvalues, largest first, and their unit vectors, with one tensor in each lane.
#if defined(TRACTA_DTI_EIGEN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRACTA_DTI_EIGEN_INL_H
#undef TRACTA_DTI_EIGEN_INL_H
#else
#define TRACTA_DTI_EIGEN_INL_H
#endif

#include "base/math/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {

using namespace tracta::HWY_NAMESPACE;

struct EigenSystems {
  Floats l1, l2, l3;
  Vectors v1, v2, v3;
};

HWY_INLINE Vectors unit(const Vectors& v) { return scaled(splat(1) / Sqrt(dot(v, v)), v); }

/// The cubic gives a double root only to half a float's digits. So it gives just the eigenvalue that lies
/// apart, and the other two come from the 2×2 problem in the plane across that one's eigenvector.
HWY_INLINE EigenSystems eigen_systems(const Tensors& tensors) {
  const auto [mean, spread, shape] = split_tensors(tensors);
  const Floats det = determinant(shape);
  const Flags prolate = Ge(det, zeros());
  const Floats root = largest_root(Abs(det));
  const Floats apart = IfThenElse(prolate, root, Neg(root));
  const Vectors w = unit(outer_eigenvector(shape, apart));

  // A basis of that plane, without a branch (Duff and others, 2017).
  const Floats sign = CopySign(splat(1), w.z);
  const Floats a = splat(-1) / (sign + w.z);
  const Floats b = w.x * w.y * a;
  const Vectors u{MulAdd(sign * w.x, w.x * a, splat(1)), sign * b, Neg(sign * w.x)};
  const Vectors v{b, MulAdd(w.y, w.y * a, sign), Neg(w.y)};

  const Vectors shape_u = times(shape, u);
  const Floats centre = apart * splat(-0.5F);
  const Floats lean = dot(u, shape_u) - centre;
  const Floats coupling = dot(v, shape_u);
  const Floats radius = Sqrt(MulAdd(lean, lean, coupling * coupling));
  const Floats longer = Abs(lean) + radius + splat(1e-15F);
  const Floats scale = splat(1) / Sqrt(MulAdd(longer, longer, coupling * coupling));
  const Flags nearer_u = Ge(lean, zeros());
  const Floats along_u = scale * IfThenElse(nearer_u, longer, coupling);
  const Floats along_v = scale * IfThenElse(nearer_u, coupling, longer);
  const Vectors upper = scale_add(along_u, u, scaled(along_v, v));
  const Vectors lower = scale_add(Neg(along_v), u, scaled(along_u, v));

  const Floats outer = MulAdd(spread, apart, mean);
  const Floats high = MulAdd(spread, centre + radius, mean);
  const Floats low = MulAdd(spread, centre - radius, mean);
  return {IfThenElse(prolate, outer, high), IfThenElse(prolate, high, low), IfThenElse(prolate, low, outer),
          pick(prolate, w, upper),          pick(prolate, upper, lower),    pick(prolate, lower, w)};
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
