// Trilinear sampling for a pool of lanes. Each stage is a short loop over the whole pool, so that the
// processor overlaps the long chains and the cache misses of different fibres.
#if defined(TRACTA_TRACKING_SAMPLING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRACTA_TRACKING_SAMPLING_INL_H
#undef TRACTA_TRACKING_SAMPLING_INL_H
#else
#define TRACTA_TRACKING_SAMPLING_INL_H
#endif

#include <algorithm>

#include "core/lanes-inl.h"
#include "tracking/field.hpp"

HWY_BEFORE_NAMESPACE();
namespace tracta::HWY_NAMESPACE {

inline constexpr std::size_t kPoolLanes = 32;

/// A float for each lane of the pool, read and written a group at a time.
struct PoolFloats {
  alignas(64) float lanes[kPoolLanes];

  HWY_INLINE Floats get(std::size_t at) const { return hn::Load(kFloats, lanes + at); }
  HWY_INLINE void set(std::size_t at, Floats values) { hn::Store(values, kFloats, lanes + at); }
};

struct PoolFlags {
  PoolFloats bits;

  HWY_INLINE Flags get(std::size_t at) const { return MaskFromVec(bits.get(at)); }
  HWY_INLINE void set(std::size_t at, Flags flags) { bits.set(at, VecFromMask(kFloats, flags)); }
};

struct PoolVectors {
  PoolFloats x, y, z;

  HWY_INLINE Vectors get(std::size_t at) const { return {x.get(at), y.get(at), z.get(at)}; }
  HWY_INLINE void set(std::size_t at, const Vectors& values) {
    x.set(at, values.x);
    y.set(at, values.y);
    z.set(at, values.z);
  }
  HWY_INLINE void set_lane(std::size_t lane, float x_value, float y_value, float z_value) {
    x.lanes[lane] = x_value;
    y.lanes[lane] = y_value;
    z.lanes[lane] = z_value;
  }
};

/// A grid's geometry in floats.
class LaneGrid {
 public:
  LaneGrid(const Grid& grid, const Affine& world_to_voxel)
      : width_(static_cast<std::int32_t>(grid.size[0])), height_(static_cast<std::int32_t>(grid.size[1])) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      for (std::size_t i = 0; i < 3; ++i) rows_[axis][i] = static_cast<float>(world_to_voxel.linear[axis][i]);
      rows_[axis][3] = static_cast<float>(world_to_voxel.offset[axis]);
      last_[axis] = static_cast<float>(grid.size[axis] - 1);
      end_[axis] = last_[axis] + 0.5F;
    }
  }

  HWY_INLINE Vectors to_voxel(const Vectors& world) const {
    return {coordinate(0, world), coordinate(1, world), coordinate(2, world)};
  }
  HWY_INLINE Flags holds(const Vectors& voxel) const {
    return And(holds(0, voxel.x), And(holds(1, voxel.y), holds(2, voxel.z)));
  }
  /// Within the outer centres. The lanes that are not `inside`, which may hold NaN, go to the first voxel.
  HWY_INLINE Vectors clamped(const Vectors& voxel, Flags inside) const {
    return {clamped(0, voxel.x, inside), clamped(1, voxel.y, inside), clamped(2, voxel.z, inside)};
  }
  /// Of whole coordinates.
  HWY_INLINE Ints index(const Vectors& voxel) const {
    const Ints row = NearestInt(voxel.y) + NearestInt(voxel.z) * Set(kInts, height_);
    return NearestInt(voxel.x) + row * Set(kInts, width_);
  }

 private:
  HWY_INLINE Floats coordinate(std::size_t axis, const Vectors& world) const {
    const float* const row = rows_[axis];
    return MulAdd(splat(row[0]), world.x,
                  MulAdd(splat(row[1]), world.y, MulAdd(splat(row[2]), world.z, splat(row[3]))));
  }
  HWY_INLINE Flags holds(std::size_t axis, Floats value) const {
    return And(Ge(value, splat(-0.5F)), Lt(value, splat(end_[axis])));
  }
  HWY_INLINE Floats clamped(std::size_t axis, Floats value, Flags inside) const {
    return IfThenElseZero(inside, Clamp(value, zeros(), splat(last_[axis])));
  }

  float rows_[3][4];
  float last_[3];
  float end_[3];
  std::int32_t width_;
  std::int32_t height_;
};

template <std::size_t kCellFloats>
class PoolSampler {
 public:
  explicit PoolSampler(const Field& field)
      : grid_(field.grid, field.world_to_voxel), cells_(field.cells.get()) {
    std::size_t stride = kCellFloats;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::size_t size = field.grid.size[axis];
      strides_[axis] = size > 1 ? stride : 0;
      last_corner_[axis] = static_cast<float>(std::max<std::size_t>(size, 2) - 2);
      stride *= size;
    }
  }

  /// Finds the cell of each lane in one group, and returns which lie inside the field.
  HWY_INLINE Flags locate(std::size_t at, const Vectors& world) {
    const Vectors voxel = grid_.to_voxel(world);
    const Flags inside = grid_.holds(voxel);
    const Vectors within = grid_.clamped(voxel, inside);
    const Vectors corner{Min(Floor(within.x), splat(last_corner_[0])),
                         Min(Floor(within.y), splat(last_corner_[1])),
                         Min(Floor(within.z), splat(last_corner_[2]))};
    fractions_.set(at, minus(within, corner));
    hn::Store(grid_.index(corner), kInts, corners_ + at);
    return inside;
  }

  /// Samples the first `lanes` lanes where they were located. A cell is a vector here, rather than a lane.
  HWY_INLINE void interpolate(std::size_t lanes) {
    const hn::CappedTag<float, kCellFloats> tag;
    constexpr std::size_t kWidth = hn::MaxLanes(tag);
    const std::size_t dx = strides_[0];
    const std::size_t dy = strides_[1];
    const std::size_t dz = strides_[2];
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const auto fx = Set(tag, fractions_.x.lanes[lane]);
      const auto fy = Set(tag, fractions_.y.lanes[lane]);
      const auto fz = Set(tag, fractions_.z.lanes[lane]);
      for (std::size_t part = 0; part < kCellFloats; part += kWidth) {
        const float* const cell = cells_ + static_cast<std::size_t>(corners_[lane]) * kCellFloats + part;
        const auto near = blend(fy, blend(fx, Load(tag, cell), Load(tag, cell + dx)),
                                blend(fx, Load(tag, cell + dy), Load(tag, cell + dy + dx)));
        const auto far = blend(fy, blend(fx, Load(tag, cell + dz), Load(tag, cell + dz + dx)),
                               blend(fx, Load(tag, cell + dz + dy), Load(tag, cell + dz + dy + dx)));
        store_quads(tag, blend(fz, near, far), lane, part);
      }
    }
  }

  /// Values 4·quad to 4·quad + 3 of one group's samples, turned back into lanes.
  HWY_INLINE void values(std::size_t at, std::size_t quad, Floats& a, Floats& b, Floats& c, Floats& d) const {
    hn::LoadInterleaved4(kFloats, quads_[quad] + 4 * at, a, b, c, d);
  }

 private:
  template <class V>
  static HWY_INLINE V blend(V fraction, V from, V to) {
    return MulAdd(fraction, to - from, from);
  }

  template <class Tag>
  HWY_INLINE void store_quads(Tag tag, hn::Vec<Tag> sample, std::size_t lane, std::size_t part) {
#if HWY_MAX_BYTES >= 32
    if constexpr (hn::MaxLanes(Tag()) == 8) {
      const hn::Half<Tag> half;
      Store(LowerHalf(half, sample), half, quads_[0] + 4 * lane);
      Store(UpperHalf(half, sample), half, quads_[1] + 4 * lane);
      return;
    }
#endif
    Store(sample, tag, quads_[part / 4] + 4 * lane + part % 4);
  }

  LaneGrid grid_;
  const float* cells_;
  std::size_t strides_[3];
  float last_corner_[3];
  PoolVectors fractions_{};
  alignas(64) std::int32_t corners_[kPoolLanes] = {};
  alignas(64) float quads_[kCellFloats / 4][4 * kPoolLanes] = {};
};

}  // namespace tracta::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
