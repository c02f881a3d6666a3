// Peaks with a voxel in each lane. The highest maxima among 300 axes are refined by Newton's method on the
// sphere. The FOD is a homogeneous polynomial, so its Hessian also gives its gradient and its value.
#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "mri/fod/axes.hpp"
#include "mri/fod/lane_tables.hpp"
#include "mri/fod/peaks.hpp"
#include "mri/fod/polynomial.hpp"

#ifndef TRACTA_FOD_PEAK_TABLES
#define TRACTA_FOD_PEAK_TABLES
namespace tracta::mri {
namespace {

struct PeakTables {
  explicit PeakTables(std::size_t fod_degree)
      : degree(fod_degree),
        amplitudes(harmonic_matrix(even_axes(), degree)),
        polynomial(harmonics_to_polynomial(degree)) {
    constexpr std::array<std::array<std::size_t, 2>, 6> kEntries{
        {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}};
    for (std::size_t rest = 0; rest + 2 <= degree; ++rest) {
      for (std::size_t c = 0; c <= rest; ++c) {
        for (const auto [first, second] : kEntries) {
          std::array powers{degree - 2 - rest, rest - c, c};
          std::size_t factor = ++powers.at(first);
          factor *= ++powers.at(second);
          hessian.emplace_back(monomial_index(powers[1], powers[2]),
                               static_cast<float>(factor) / static_cast<float>(degree * (degree - 1)));
        }
      }
    }
  }

  std::size_t degree;
  PanelMatrix amplitudes;
  PanelMatrix polynomial;
  /// For each monomial of the Hessian and each of its six entries: the polynomial's term, and its factor over
  /// degree · (degree − 1).
  std::vector<std::pair<std::size_t, float>> hessian;
};

}  // namespace
}  // namespace tracta::mri
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/fod/peaks_simd.cpp"
#include <hwy/foreach_target.h>

#include "mri/fod/lane_algebra-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {
namespace {

/// More than are kept, since refining changes their order, and two may prove to be one.
constexpr std::size_t kCandidates = 12;
constexpr int kMostNewtonSteps = 20;
constexpr float kLongestStepRadians = 0.1F;
/// Convergence is quadratic, so what remains after such a step is far less.
constexpr float kLastStepRadians = 2e-3F;

struct LanePeak {
  Vectors direction;
  /// 0 for none.
  Floats amplitude;
};

class PeakLanes {
 public:
  explicit PeakLanes(const PeakTables& tables)
      : tables_(tables),
        fod_(tables.polynomial.columns),
        amplitudes_(tables.amplitudes.rows),
        polynomial_(tables.polynomial.rows),
        hessian_(tables.hessian.size()) {}

  std::size_t solve(const VoxelBlock& block) {
    for (std::size_t first = 0; first < block.voxels; first += kLanes) find_peaks(block, first);
    return block.voxels;
  }

 private:
  void find_peaks(const VoxelBlock& block, std::size_t first) {
    // Scaled, so that products of four terms stay within floats.
    Floats shape = zeros();
    for (std::size_t term = 1; term < tables_.polynomial.columns; ++term)
      shape = shape + Abs(load(block.input(term) + first));
    const Floats size = shape + Abs(load(block.input(0) + first));
    const Flags has_peaks = And(Gt(shape, splat(1e-30F)), Lt(size, splat(1e37F)));
    for (std::size_t term = 0; term < tables_.polynomial.columns; ++term)
      fod_.set(term, IfThenElseZero(has_peaks, load(block.input(term) + first) * (splat(1) / size)));
    multiply(tables_.amplitudes, fod_.data(), amplitudes_.data());
    multiply(tables_.polynomial, fod_.data(), polynomial_.data());
    for (std::size_t i = 0; i < tables_.hessian.size(); ++i)
      hessian_.set(i, splat(tables_.hessian[i].second) * polynomial_[tables_.hessian[i].first]);
    list_candidates();

    LanePeak best[kPeaks];
    for (LanePeak& peak : best) peak = {{zeros(), zeros(), zeros()}, zeros()};
    for (std::size_t rank = 0; rank < kCandidates; ++rank) {
      // No axis is so far from a peak that it has under three quarters of its height.
      const Flags wanted = Gt(load(heights_[rank]), splat(0.75F) * best[kPeaks - 1].amplitude);
      if (!any(wanted)) break;
      insert(climb(rank, wanted, best), best);
    }
    for (std::size_t rank = 0; rank < kPeaks; ++rank) {
      const auto& [x, y, z] = best[rank].direction;
      const Floats larger = IfThenElse(Gt(Abs(y), Abs(x)), y, x);
      const Floats length =
          CopySign(best[rank].amplitude * size, IfThenElse(Gt(Abs(z), Abs(larger)), z, larger));
      const Flags exists = Gt(best[rank].amplitude, zeros());
      store(IfThenElseZero(exists, length * x), block.output(3 * rank) + first);
      store(IfThenElseZero(exists, length * y), block.output(3 * rank + 1) + first);
      store(IfThenElseZero(exists, length * z), block.output(3 * rank + 2) + first);
    }
  }

  static HWY_INLINE Floats highest_of(const LaneArray& values, const AxisNeighbours& axes) {
    Floats highest = zeros();
#pragma GCC unroll 6
    for (const std::size_t axis : axes) highest = Max(highest, values[axis]);
    return highest;
  }

  /// The highest of the axes to start from.
  void list_candidates() {
    std::fill_n(&heights_[0][0], kCandidates * kLanes, 0.0F);
    std::fill_n(&axes_[0][0], kCandidates * kLanes, 0);
    const std::vector<AxisNeighbours>& neighbours = axis_neighbours();
    for (std::size_t axis = 0; axis < neighbours.size(); ++axis) {
      const Floats around = highest_of(amplitudes_, neighbours[axis]);
      summits_.set(axis, IfThenElseZero(Gt(amplitudes_[axis], around), splat(1)));
      starts_.set(axis,
                  IfThenElseZero(Gt(amplitudes_[axis], splat(kShoulderShare) * around), amplitudes_[axis]));
    }
    std::size_t count = 0;
    for (std::size_t axis = 0; axis < neighbours.size(); ++axis) {
      const Flags is_alone =
          Gt(MulAdd(summits_[axis], splat(2), splat(0.5F)), highest_of(summits_, neighbours[axis]));
      const Floats height = IfThenElseZero(is_alone, starts_[axis]);
      tops_[count] = axis;
      starts_.set(count, height);
      count += any(Gt(height, zeros())) ? 1 : 0;
    }
    for (std::size_t top = 0; top < count; ++top) {
      Floats height = starts_[top];
      Ints axis = Set(kInts, static_cast<std::int32_t>(tops_[top]));
#pragma GCC unroll 12
      for (std::size_t rank = 0; rank < kCandidates; ++rank) {
        const Floats held = load(heights_[rank]);
        const Ints held_axis = LoadU(kInts, axes_[rank]);
        const auto displaces = RebindMask(kInts, Gt(height, held));
        store(Max(height, held), heights_[rank]);
        StoreU(IfThenElse(displaces, axis, held_axis), kInts, axes_[rank]);
        height = Min(height, held);
        axis = IfThenElse(displaces, held_axis, axis);
      }
    }
  }

  /// Over degree · (degree − 1), so that uᵀ·H·u is the amplitude.
  HWY_INLINE Tensors hessian_at(const Vectors& u) const {
    const std::size_t degree = tables_.degree - 2;
    Floats of_y[kMaxFodDegree], of_z[kMaxFodDegree];
    of_y[0] = of_z[0] = splat(1);
    for (std::size_t power = 1; power <= degree; ++power) {
      of_y[power] = of_y[power - 1] * u.y;
      of_z[power] = of_z[power - 1] * u.z;
    }
    Tensors h{zeros(), zeros(), zeros(), zeros(), zeros(), zeros()};
    std::size_t at = 0;
    for (std::size_t rest = 0; rest <= degree; ++rest) {
      h = {h.xx * u.x, h.yy * u.x, h.zz * u.x, h.xy * u.x, h.xz * u.x, h.yz * u.x};
      for (std::size_t c = 0; c <= rest; ++c, at += 6) {
        const Floats m = of_y[rest - c] * of_z[c];
        h = {MulAdd(m, hessian_[at], h.xx),     MulAdd(m, hessian_[at + 1], h.yy),
             MulAdd(m, hessian_[at + 2], h.zz), MulAdd(m, hessian_[at + 3], h.xy),
             MulAdd(m, hessian_[at + 4], h.xz), MulAdd(m, hessian_[at + 5], h.yz)};
      }
    }
    return h;
  }

  /// Gives none in a lane that runs into one of `best`, or does not come to rest.
  LanePeak climb(std::size_t rank, Flags wanted, const LanePeak (&best)[kPeaks]) const {
    float start[3][kLanes];
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      for (std::size_t axis = 0; axis < 3; ++axis)
        start[axis][lane] = static_cast<float>(even_axes_[axes_[rank][lane]][axis]);
    }
    LanePeak peak{{load(start[0]), load(start[1]), load(start[2])}, zeros()};
    const auto degree = static_cast<float>(tables_.degree);
    for (int step = 0; step < kMostNewtonSteps && any(wanted); ++step) {
      const Vectors u = peak.direction;
      const Tensors h = hessian_at(u);
      // Two tangents, without a branch (Duff and others, 2017).
      const Floats sign = CopySign(splat(1), u.z);
      const Floats a = splat(-1) / (sign + u.z), b = u.x * u.y * a;
      const Vectors east{MulAdd(sign * u.x, u.x * a, splat(1)), sign * b, Neg(sign * u.x)};
      const Vectors north{b, MulAdd(u.y, u.y * a, sign), Neg(u.y)};
      // The slope and the curvature on the sphere, over the degree. The curvature is positive at a peak.
      const Vectors slope = times(h, u), bend = times(h, east);
      const Floats value = dot(slope, u), to_east = dot(slope, east), to_north = dot(slope, north);
      Floats ee = MulAdd(splat(1 - degree), dot(bend, east), value);
      Floats nn = MulAdd(splat(1 - degree), dot(times(h, north), north), value);
      const Floats en = splat(1 - degree) * dot(bend, north);
      // On a ridge, where Newton's step could lead to a saddle, more curvature is assumed.
      const Floats half = splat(0.5F) * (ee - nn);
      const Floats flattest = splat(0.5F) * (ee + nn) - Sqrt(MulAdd(half, half, en * en));
      const Floats least = MulAdd(Sqrt(MulAdd(to_east, to_east, to_north * to_north)),
                                  splat(1 / kLongestStepRadians), splat(1e-6F));
      const Floats added = Max(least - flattest, zeros());
      ee = ee + added;
      nn = nn + added;
      const Floats inverse = splat(1) / MulSub(ee, nn, en * en);
      const Floats de = MulSub(nn, to_east, en * to_north) * inverse,
                   dn = MulSub(ee, to_north, en * to_east) * inverse;
      const Vectors moved = scale_add(de, east, scale_add(dn, north, u));
      const Floats gain = splat(0.5F * degree) * MulAdd(de, to_east, dn * to_north);
      const Floats length2 = MulAdd(de, de, dn * dn);
      peak.direction = pick(wanted, scaled(splat(1) / Sqrt(dot(moved, moved)), moved), u);
      for (const LanePeak& held : best) {
        const Flags is_same =
            Gt(Abs(dot(held.direction, peak.direction)), splat(static_cast<float>(kSamePeakCosine)));
        wanted = AndNot(is_same, wanted);
      }
      peak.amplitude = IfThenElse(And(wanted, Le(length2, splat(kLastStepRadians * kLastStepRadians))),
                                  value + gain, peak.amplitude);
      wanted = And(wanted, Gt(length2, splat(kLastStepRadians * kLastStepRadians)));
    }
    return peak;
  }

  static HWY_INLINE void insert(LanePeak peak, LanePeak (&best)[kPeaks]) {
    for (LanePeak& held : best) {
      const Flags displaces = Gt(peak.amplitude, held.amplitude);
      const LanePeak lower{pick(displaces, held.direction, peak.direction),
                           Min(peak.amplitude, held.amplitude)};
      held = {pick(displaces, peak.direction, held.direction), Max(peak.amplitude, held.amplitude)};
      peak = lower;
    }
  }

  const PeakTables& tables_;
  std::span<const Vec3> even_axes_ = even_axes();
  LaneArray fod_;
  LaneArray amplitudes_;
  LaneArray polynomial_;
  LaneArray hessian_;
  /// The axes from which some lane may start.
  std::vector<std::size_t> tops_ = std::vector<std::size_t>(even_axes_.size());
  /// Their amplitudes, or 0.
  LaneArray starts_{even_axes_.size()};
  /// 1 where an axis stands above its neighbours.
  LaneArray summits_{even_axes_.size()};
  float heights_[kCandidates][kLanes] = {};
  std::int32_t axes_[kCandidates][kLanes] = {};
};

BlockSolver peak_solver(const PeakTables& tables) {
  return
      [lanes = std::make_shared<PeakLanes>(tables)](const VoxelBlock& block) { return lanes->solve(block); };
}

}  // namespace
}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(peak_solver);

SolverMaker peaks_simd(std::size_t degree) {
  return [tables = std::make_shared<const PeakTables>(degree)] {
    return HWY_DYNAMIC_DISPATCH(peak_solver)(*tables);
  };
}

}  // namespace tracta::mri
#endif
