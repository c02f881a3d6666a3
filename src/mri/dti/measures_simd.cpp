#include <algorithm>
#include <cmath>

#include "mri/dti/measures.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mri/dti/measures_simd.cpp"
#include <hwy/foreach_target.h>

#include "mri/dti/eigen-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {

using namespace tracta::HWY_NAMESPACE;
namespace {

HWY_INLINE Vectors with_largest_component_positive(const Vectors& v) {
  const Floats first_two = IfThenElse(Gt(Abs(v.y), Abs(v.x)), v.y, v.x);
  return scaled(CopySign(splat(1), IfThenElse(Gt(Abs(v.z), Abs(first_two)), v.z, first_two)), v);
}

/// Writes one group of voxels, with zeros in the lanes that have no tensor.
class GroupWriter {
 public:
  HWY_INLINE GroupWriter(const MapPlanes& planes, std::size_t voxel, std::size_t count, Flags present)
      : planes_(planes), voxel_(voxel), count_(count), present_(present) {}

  HWY_INLINE bool wants(Map map) const { return planes_.plane(map) != nullptr; }

  HWY_INLINE void put(Map map, Floats values, std::size_t volume = 0) const {
    if (!wants(map)) return;
    float* const to = planes_.plane(map, volume) + voxel_;
    if (HWY_LIKELY(count_ >= kLanes)) {
      store(IfThenElseZero(present_, values), to);
    } else {
      put_last_few(IfThenElseZero(present_, values), to);
    }
  }

  HWY_INLINE void put(Map map, const Vectors& values, std::size_t volume = 0) const {
    put(map, values.x, volume);
    put(map, values.y, volume + 1);
    put(map, values.z, volume + 2);
  }

 private:
  HWY_NOINLINE void put_last_few(Floats values, float* to) const {
    float lanes[kLanes];
    store(values, lanes);
    std::copy_n(lanes, std::min(count_, kLanes), to);
  }

  const MapPlanes& planes_;
  std::size_t voxel_;
  std::size_t count_;
  Flags present_;
};

HWY_INLINE void write_measures(const EigenSystems& system, const GroupWriter& out) {
  const Floats l1 = Max(system.l1, zeros());
  const Floats l2 = Max(system.l2, zeros());
  const Floats l3 = Max(system.l3, zeros());
  const Floats trace = l1 + l2 + l3;
  // As shares of the trace the eigenvalues are near 1, whatever the unit.
  const Vectors share = scaled(splat(1) / Max(trace, splat(1e-30F)), {l1, l2, l3});
  const Vectors gaps{share.x - share.y, share.y - share.z, share.x - share.z};
  const Floats gap_squares = dot(gaps, gaps);
  const Floats fa = Min(Sqrt(splat(0.5F) * gap_squares / Max(dot(share, share), splat(1e-30F))), splat(1));

  out.put(Map::fa, fa);
  out.put(Map::md, trace * splat(1.0F / 3));
  out.put(Map::ad, l1);
  out.put(Map::rd, (l2 + l3) * splat(0.5F));
  if (out.wants(Map::ra)) out.put(Map::ra, Min(Sqrt(gap_squares), splat(1.41421356F)));
  out.put(Map::vr, Min(splat(27) * share.x * share.y * share.z, splat(1)));
  out.put(Map::rgb, scaled(fa, {Abs(system.v1.x), Abs(system.v1.y), Abs(system.v1.z)}));
  out.put(Map::trace, trace);
  out.put(Map::l1, l1);
  out.put(Map::l2, l2);
  out.put(Map::l3, l3);
  out.put(Map::cl, gaps.x);
  out.put(Map::cp, splat(2) * gaps.y);
  out.put(Map::cs, splat(3) * share.z);
  if (out.wants(Map::v1)) out.put(Map::v1, with_largest_component_positive(system.v1));
  if (out.wants(Map::v2)) out.put(Map::v2, with_largest_component_positive(system.v2));
  if (out.wants(Map::v3)) out.put(Map::v3, with_largest_component_positive(system.v3));
  if (out.wants(Map::mode)) {
    const Vectors deviation{gaps.x + gaps.z, gaps.y - gaps.x, Neg(gaps.y + gaps.z)};  // In units of MD.
    const Floats spread = Sqrt(dot(deviation, deviation));
    const Floats mode =
        splat(3 * 2.44948974F) * deviation.x * deviation.y * deviation.z / (spread * spread * spread);
    out.put(Map::mode,
            IfThenElseZero(Gt(spread, splat(kMinSpreadForMode)), Clamp(mode, splat(-1), splat(1))));
  }
}

}  // namespace

void measure_lanes(const float* components, std::size_t stride, std::size_t first_voxel, std::size_t count,
                   const MapPlanes& planes) {
  const bool needs_eigen_system = std::ranges::any_of(planes.images(), [](const auto& entry) {
    return entry.first != Map::tensor && entry.first != Map::s0 && entry.first != Map::residual;
  });
  for (std::size_t at = 0; at < count; at += kLanes) {
    const float* const from = components + at;
    const Tensors t{load(from),
                    load(from + stride),
                    load(from + 2 * stride),
                    load(from + 3 * stride),
                    load(from + 4 * stride),
                    load(from + 5 * stride)};
    const Flags present = Gt(Abs(t.xx) + Abs(t.yy) + Abs(t.zz) + Abs(t.xy) + Abs(t.xz) + Abs(t.yz), zeros());
    if (!any(present)) continue;
    const GroupWriter out(planes, first_voxel + at, count - at, present);
    out.put(Map::tensor, Vectors{t.xx, t.yy, t.zz});
    out.put(Map::tensor, Vectors{t.xy, t.xz, t.yz}, 3);
    if (needs_eigen_system) write_measures(eigen_systems(t), out);
  }
}

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tracta::mri {

HWY_EXPORT(measure_lanes);

void measure_simd(const float* components, std::size_t stride, std::size_t first_voxel, std::size_t count,
                  const MapPlanes& planes) {
  HWY_DYNAMIC_DISPATCH(measure_lanes)(components, stride, first_voxel, count, planes);
}

}  // namespace tracta::mri
#endif
