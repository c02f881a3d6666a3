// The maps that follow from one voxel's tensor. measure_reference in measures.cpp defines them.
#pragma once

#include "base/device/algebra.cl"

#define MAP_NOT_WANTED 0xFFFFFFFFu

/// For each map, in the order of Map, the row of the output that takes its first volume.
RECORD(MapRows) {
  u32 fa, md, ad, rd, ra, vr, v1, rgb, s0, tensor, trace, l1, l2, l3, v2, v3, cl, cp, cs, mode, residual;
};

/// One voxel's column of the output.
RECORD(MapColumn) {
  GLOBAL float* top;
  u32 stride;
  /// Otherwise it gets zeros.
  bool has_values;
};

RECORD(Eigensystem) {
  Triple values;
  Triple v1, v2, v3;
};

FUNCTION void put(MapColumn column, u32 row, float value) {
  if (row != MAP_NOT_WANTED) column.top[(u64)row * column.stride] = column.has_values ? value : 0.0f;
}

FUNCTION void put_three(MapColumn column, u32 row, u32 first_volume, Triple values) {
  if (row == MAP_NOT_WANTED) return;
  put(column, row + first_volume, values.x);
  put(column, row + first_volume + 1, values.y);
  put(column, row + first_volume + 2, values.z);
}

/// With its largest component positive.
FUNCTION void put_axis(MapColumn column, u32 row, Triple v) {
  const float first_two = fabs(v.y) > fabs(v.x) ? v.y : v.x;
  put_three(column, row, 0, scaled(copysign(1.0f, fabs(v.z) > fabs(first_two) ? v.z : first_two), v));
}

/// The cubic gives a double root to only half a float's digits. So it gives just the eigenvalue that lies
/// apart, and the 2×2 problem across that one's eigenvector gives the other two.
FUNCTION Eigensystem eigensystem(Symmetric tensor) {
  const SplitTensor split = split_tensor(tensor);
  const float det = determinant(split.shape);
  const float apart = det >= 0 ? largest_root(det) : -largest_root(-det);
  const Triple w = unit_along(outer_eigenvector(split.shape, apart), 1);

  // Two unit vectors across w (Duff and others, 2017).
  const float side = copysign(1.0f, w.z);
  const float a = -1 / (side + w.z);
  const Triple u = triple(1 + side * w.x * w.x * a, side * w.x * w.y * a, -side * w.x);
  const Triple v = triple(w.x * w.y * a, side + w.y * w.y * a, -w.y);

  const Triple image = times(split.shape, u);
  const float lean = inner(u, image) + 0.5f * apart;
  const float coupling = inner(v, image);
  const float radius = sqrt(lean * lean + coupling * coupling);
  const float longer = fabs(lean) + radius + 1e-15f;
  const Triple turn = unit_along(lean >= 0 ? triple(longer, coupling, 0) : triple(coupling, longer, 0), 1);
  const Triple upper = scale_add(turn.x, u, scaled(turn.y, v));
  const Triple lower = scale_add(-turn.y, u, scaled(turn.x, v));

  const float outer = split.mean + split.spread * apart;
  const float high = split.mean + split.spread * (radius - 0.5f * apart);
  const float low = split.mean - split.spread * (radius + 0.5f * apart);
  const Eigensystem prolate = {{outer, high, low}, w, upper, lower};
  const Eigensystem oblate = {{high, low, outer}, upper, lower, w};
  return det >= 0 ? prolate : oblate;
}

/// Every map but `s0` and `residual`. A zero tensor gives zeros.
FUNCTION void put_measures(MapColumn column, MapRows rows, Symmetric t, float min_spread_for_mode) {
  column.has_values = fabs(t.xx) + fabs(t.yy) + fabs(t.zz) + fabs(t.xy) + fabs(t.xz) + fabs(t.yz) > 0;
  put_three(column, rows.tensor, 0, triple(t.xx, t.yy, t.zz));
  put_three(column, rows.tensor, 3, triple(t.xy, t.xz, t.yz));

  const Eigensystem system = eigensystem(t);
  put_axis(column, rows.v1, system.v1);
  put_axis(column, rows.v2, system.v2);
  put_axis(column, rows.v3, system.v3);

  const Triple l =
      triple(fmax(system.values.x, 0.0f), fmax(system.values.y, 0.0f), fmax(system.values.z, 0.0f));
  const float trace = l.x + l.y + l.z;
  const Triple share = scaled(1 / fmax(trace, 1e-30f), l);
  const Triple gaps = triple(share.x - share.y, share.y - share.z, share.x - share.z);
  const float fa = fmin(sqrt(0.5f * inner(gaps, gaps) / fmax(inner(share, share), 1e-30f)), 1.0f);
  put(column, rows.fa, fa);
  put(column, rows.md, trace * (1.0f / 3));
  put(column, rows.ad, l.x);
  put(column, rows.rd, 0.5f * (l.y + l.z));
  put(column, rows.ra, fmin(sqrt(inner(gaps, gaps)), 1.41421356f));
  put(column, rows.vr, fmin(27 * share.x * share.y * share.z, 1.0f));
  put_three(column, rows.rgb, 0, scaled(fa, triple(fabs(system.v1.x), fabs(system.v1.y), fabs(system.v1.z))));
  put(column, rows.trace, trace);
  put(column, rows.l1, l.x);
  put(column, rows.l2, l.y);
  put(column, rows.l3, l.z);
  put(column, rows.cl, gaps.x);
  put(column, rows.cp, 2 * gaps.y);
  put(column, rows.cs, 3 * share.z);

  // The eigenvalues less their mean, in units of that mean.
  const Triple deviation = triple(gaps.x + gaps.z, gaps.y - gaps.x, -gaps.y - gaps.z);
  const Triple n = unit_along(deviation, 1);
  const bool has_mode = inner(deviation, deviation) > min_spread_for_mode * min_spread_for_mode;
  put(column, rows.mode, has_mode ? fmin(fmax(3 * 2.44948974f * n.x * n.y * n.z, -1.0f), 1.0f) : 0.0f);
}
