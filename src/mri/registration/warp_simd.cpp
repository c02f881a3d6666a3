// Interpolation with points, or the voxels of a row, across the lanes.
#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/registration/warp_backends.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/registration/warp_simd.cpp"
#include <hwy/foreach_target.h>

#include "base/math/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {
using namespace tracta::HWY_NAMESPACE;
namespace {

static_assert(SamplePoints::kMultiple % kLanes == 0 && Spline::kSlack >= 2 * kLanes);

struct Places {
  /// From the view's first voxel, and within it.
  Floats voxel[3];
  Floats jacobian;
  Flags seen;
};

class LaneWarp {
 public:
  LaneWarp(const Source& source, const Warp& warp)
      : jacobian_(static_cast<float>(determinant(warp.affine.linear))),
        voxels_per_hertz_(static_cast<float>(warp.voxels_per_hertz)) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      for (std::size_t from = 0; from < 3; ++from)
        linear_[axis][from] = static_cast<float>(warp.affine.linear[axis][from] / source.spacing[axis]);
      offset_[axis] = static_cast<float>(warp.affine.offset[axis] / source.spacing[axis] -
                                         static_cast<double>(source.view.first[axis]));
      shift_[axis] =
          axis == warp.phase_axis ? static_cast<float>(warp.voxels_per_hertz / source.spacing[axis]) : 0;
      last_[axis] = static_cast<float>(source.view.length(axis) - 1);
      tolerance_[axis] = static_cast<float>(source.tolerance[axis]);
    }
  }

  HWY_INLINE Places operator()(const Vectors& point, Floats hertz, Floats slope) const {
    Places places{.jacobian = Max(MulAdd(splat(voxels_per_hertz_), slope, splat(jacobian_)), zeros()),
                  .seen = Eq(zeros(), zeros())};
    HWY_UNROLL(3) for (std::size_t axis = 0; axis < 3; ++axis) {
      const float* const row = linear_[axis];
      const Floats voxel =
          MulAdd(splat(shift_[axis]), hertz,
                 dot({splat(row[0]), splat(row[1]), splat(row[2])}, point) + splat(offset_[axis]));
      places.seen = And(places.seen, And(Ge(voxel, splat(-tolerance_[axis])),
                                         Le(voxel, splat(last_[axis] + tolerance_[axis]))));
      places.voxel[axis] = Min(IfThenElseZero(Gt(voxel, zeros()), voxel), splat(last_[axis]));
    }
    return places;
  }

  HWY_INLINE Floats slope_along(std::size_t axis, const Vectors& gradient) const {
    return dot({splat(linear_[0][axis]), splat(linear_[1][axis]), splat(linear_[2][axis])}, gradient);
  }

 private:
  float linear_[3][3]{}, offset_[3]{}, shift_[3]{}, last_[3]{}, tolerance_[3]{};
  float jacobian_;
  float voxels_per_hertz_;
};

HWY_INLINE void cubic_weights(Floats t, Floats (&weights)[4]) {
  const Floats rest = splat(1) - t, sixth = splat(1.0F / 6);
  weights[0] = sixth * rest * rest * rest;
  weights[3] = sixth * t * t * t;
  weights[1] = MulAdd(t * t, MulAdd(t, splat(0.5F), splat(-1)), splat(2.0F / 3));
  weights[2] = splat(1) - weights[0] - weights[1] - weights[3];
}

/// A warp is nearly a shift, so the lanes mostly read knots that lie side by side. Each pass serves all the
/// lanes that are as far from their knots as the first that is left.
HWY_INLINE Floats spline_values(const Spline& spline, const Places& places) {
  const Size stride = strides_of(spline.size);
  Floats weights[3][4];
  Ints distance = Zero(kInts) - Iota(kInts, 0);
  HWY_UNROLL(3) for (std::size_t axis = 0; axis < 3; ++axis) {
    const Ints below = ConvertTo(kInts, places.voxel[axis]);
    cubic_weights(places.voxel[axis] - ConvertTo(kFloats, below), weights[axis]);
    distance =
        distance + (below + Set(kInts, Spline::kBorder - 1)) * Set(kInts, static_cast<int>(stride[axis]));
  }
  HWY_ALIGN int distances[kLanes];
  Store(distance, kInts, distances);
  Floats values = zeros();
  for (unsigned left = (1U << kLanes) - 1; left != 0;) {
    const int chosen = distances[__builtin_ctz(left)];
    const float* const corner = spline.coefficients + chosen;
    Floats sum = zeros();
    HWY_UNROLL(4) for (std::size_t z = 0; z < 4; ++z) {
      Floats plane = zeros();
      HWY_UNROLL(4) for (std::size_t y = 0; y < 4; ++y) {
        const float* const row = corner + z * stride[2] + y * stride[1];
        const Floats along = MulAdd(weights[0][3], load(row + 3),
                                    MulAdd(weights[0][2], load(row + 2),
                                           MulAdd(weights[0][1], load(row + 1), weights[0][0] * load(row))));
        plane = MulAdd(weights[1][y], along, plane);
      }
      sum = MulAdd(weights[2][z], plane, sum);
    }
    const Flags served = RebindMask(kFloats, Eq(distance, Set(kInts, chosen)));
    values = IfThenElse(served, sum, values);
    left &= ~flag_bits(served);
  }
  return values;
}

HWY_INLINE Floats load_some(const float* from, std::size_t count) {
  if (count == kLanes) return load(from);
  float some[kLanes] = {};
  std::copy_n(from, count, some);
  return load(some);
}

}  // namespace

void sample_lanes(const SamplePoints& points, const Source& source, const Warp& warp, Gradients gradients,
                  Sampled& sampled) {
  const LaneWarp place_of(source, warp);
  const Size stride = strides_of(source.size);
  const float* first = source.values.data();
  Size next{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    first += source.view.first[axis] * stride[axis];
    next[axis] = source.view.length(axis) > 1 ? stride[axis] : 0;
  }
  const auto& [x, y, z] = points.coordinates;
  const bool has_field = !points.field.empty();
  for (std::size_t at = 0; at < points.size(); at += kLanes) {
    const Places places = place_of({load(&x[at]), load(&y[at]), load(&z[at])},
                                   has_field ? load(&points.field.hertz[at]) : zeros(),
                                   has_field ? load(&points.field.slope[at]) : zeros());
    Floats t[3];
    Ints index = Zero(kInts);
    HWY_UNROLL(3) for (std::size_t axis = 0; axis < 3; ++axis) {
      const Ints below = Min(ConvertTo(kInts, places.voxel[axis]),
                             Set(kInts, std::max(static_cast<int>(source.view.length(axis)) - 2, 0)));
      t[axis] = places.voxel[axis] - ConvertTo(kFloats, below);
      index = index + below * Set(kInts, static_cast<int>(stride[axis]));
    }
    // Along x, on each of the four edges of the cell.
    Floats edges[4], rises[4];
    HWY_UNROLL(4) for (std::size_t edge = 0; edge < 4; ++edge) {
      const float* const corner = first + edge % 2 * next[1] + edge / 2 * next[2];
      const Floats start = GatherIndex(kFloats, corner, index);
      rises[edge] = GatherIndex(kFloats, corner + next[0], index) - start;
      edges[edge] = MulAdd(t[0], rises[edge], start);
    }
    const auto between = [](Floats a, Floats b, Floats share) HWY_ATTR { return MulAdd(share, b - a, a); };
    const Floats lower = between(edges[0], edges[1], t[1]), upper = between(edges[2], edges[3], t[1]);
    store(places.jacobian * between(lower, upper, t[2]), &sampled.values[at]);
    store(IfThenElseZero(places.seen, splat(1)), &sampled.seen[at]);
    if (gradients == Gradients::without) continue;
    const Vectors gradient{
        between(between(rises[0], rises[1], t[1]), between(rises[2], rises[3], t[1]), t[2]),
        between(edges[1] - edges[0], edges[3] - edges[2], t[2]), upper - lower};
    HWY_UNROLL(3)
    for (std::size_t axis = 0; axis < 3; ++axis)
      store(places.jacobian * place_of.slope_along(axis, gradient), &sampled.gradient[axis][at]);
  }
}

void resample_lanes(const Spline& spline, const Source& source, const Warp& warp, const OffResonance& field,
                    std::size_t z, float* volume) {
  const LaneWarp place_of(source, warp);
  const VoxelBox& view = source.view;
  const std::size_t count = std::min(kLanes, view.length(0));
  for (std::size_t y = view.first[1]; y < view.end[1]; ++y) {
    for (std::size_t start = view.first[0]; start < view.end[0]; start += kLanes) {
      const std::size_t x = std::min(start, view.end[0] - count),
                        voxel = (z * source.size[1] + y) * source.size[0] + x;
      const Places places = place_of(
          {Iota(kFloats, static_cast<float>(x)), splat(static_cast<float>(y)), splat(static_cast<float>(z))},
          field.empty() ? zeros() : load_some(&field.hertz[voxel], count),
          field.empty() ? zeros() : load_some(&field.slope[voxel], count));
      const Floats values =
          IfThenElse(places.seen, places.jacobian * spline_values(spline, places), splat(NAN));
      float some[kLanes];
      store(values, count == kLanes ? volume + voxel : some);
      if (count < kLanes) std::copy_n(some, count, volume + voxel);
    }
  }
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(sample_lanes);
HWY_EXPORT(resample_lanes);

void sample_simd(const SamplePoints& points, const Source& source, const Warp& warp, Gradients gradients,
                 Sampled& sampled) {
  HWY_DYNAMIC_DISPATCH(sample_lanes)(points, source, warp, gradients, sampled);
}

void resample_simd(const Spline& spline, const Source& source, const Warp& warp, const OffResonance& field,
                   std::size_t z, float* volume) {
  HWY_DYNAMIC_DISPATCH(resample_lanes)(spline, source, warp, field, z, volume);
}

}  // namespace tracta::mri
#endif
