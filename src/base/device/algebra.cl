// Three-vectors and symmetric matrices for kernels, in floats.
#pragma once

#include "base/device/dialect.h"

/// 12 bytes everywhere, unlike float3.
RECORD(Triple) { float x, y, z; };

RECORD(Symmetric) { float xx, yy, zz, xy, xz, yz; };

FUNCTION Triple triple(float x, float y, float z) {
  const Triple made = {x, y, z};
  return made;
}

FUNCTION Triple scaled(float scale, Triple a) { return triple(scale * a.x, scale * a.y, scale * a.z); }

FUNCTION Triple minus(Triple a, Triple b) { return triple(a.x - b.x, a.y - b.y, a.z - b.z); }

/// scale · a + b
FUNCTION Triple scale_add(float scale, Triple a, Triple b) {
  return triple(fma(scale, a.x, b.x), fma(scale, a.y, b.y), fma(scale, a.z, b.z));
}

FUNCTION float inner(Triple a, Triple b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

/// Of unit length, and reversed where `agreement` is negative.
FUNCTION Triple unit_along(Triple a, float agreement) {
  const float scale = rsqrt(inner(a, a));
  return scaled(agreement < 0 ? -scale : scale, a);
}

FUNCTION Triple times(Symmetric m, Triple v) {
  return triple(inner(triple(m.xx, m.xy, m.xz), v), inner(triple(m.xy, m.yy, m.yz), v),
                inner(triple(m.xz, m.yz, m.zz), v));
}

FUNCTION float determinant(Symmetric m) {
  return m.xx * (m.yy * m.zz - m.yz * m.yz) + m.xy * (m.xz * m.yz - m.xy * m.zz) +
         m.xz * (m.xy * m.yz - m.xz * m.yy);
}

/// A tensor as `mean · I + spread · shape`. The shape has no trace and squares that sum to 6, so its
/// eigenvalues are the roots of λ³ − 3λ = det(shape).
RECORD(SplitTensor) {
  float mean;
  float spread;
  Symmetric shape;
};

FUNCTION SplitTensor split_tensor(Symmetric t) {
  const float mean = (t.xx + t.yy + t.zz) * (1.0f / 3);
  const Triple diagonal = triple(t.xx - mean, t.yy - mean, t.zz - mean);
  const Triple off = triple(t.xy, t.xz, t.yz);
  const float variance = inner(diagonal, diagonal) * (1.0f / 6) + inner(off, off) * (1.0f / 3);
  const float scale = rsqrt(fmax(variance, 1e-36f));
  const SplitTensor split = {mean,
                             variance * scale,
                             {scale * diagonal.x, scale * diagonal.y, scale * diagonal.z, scale * off.x,
                              scale * off.y, scale * off.z}};
  return split;
}

/// 2 cos(acos(det / 2) / 3), by a Chebyshev interpolant in √(1 + det / 2) that is within 4e-7 of it.
FUNCTION float largest_root(float det) {
  const float t = sqrt(fmax(0.5f * det + 1, 0.0f));
  const float high = -0.0131998747f + t * (0.00371293059f + t * -0.000525872753f);
  return 1.00000037f + t * (0.816470606f + t * (-0.110805471f + t * (0.0363981542f + t * high)));
}

/// For a shape's largest or smallest eigenvalue: the longest column of the adjugate of (shape − λI). Its
/// largest component is positive.
FUNCTION Triple outer_eigenvector(Symmetric s, float eigenvalue) {
  const Triple d = triple(s.xx - eigenvalue, s.yy - eigenvalue, s.zz - eigenvalue);
  const Symmetric a = {d.y * d.z - s.yz * s.yz,  d.x * d.z - s.xz * s.xz,  d.x * d.y - s.xy * s.xy,
                       s.xz * s.yz - s.xy * d.z, s.xy * s.yz - s.xz * d.y, s.xy * s.xz - s.yz * d.x};
  if (a.zz > fmax(a.xx, a.yy)) return triple(a.xz, a.yz, a.zz);
  return a.yy > a.xx ? triple(a.xy, a.yy, a.yz) : triple(a.xx, a.xy, a.xz);
}
