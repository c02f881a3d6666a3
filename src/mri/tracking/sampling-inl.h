// Trilinear sampling for a pool of lanes. Each stage is a short loop over the whole pool, so that the
// processor overlaps the long chains and the cache misses of different fibres.
#if defined(TRACTA_TRACKING_SAMPLING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TRACTA_TRACKING_SAMPLING_INL_H
#undef TRACTA_TRACKING_SAMPLING_INL_H
#else
#define TRACTA_TRACKING_SAMPLING_INL_H
#endif

#include <algorithm>
#include <bit>

#include "base/math/simd-inl.h"
#include "mri/tracking/field.hpp"

HWY_BEFORE_NAMESPACE();
namespace tracta::mri::HWY_NAMESPACE {

using namespace tracta::HWY_NAMESPACE;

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
  HWY_INLINE void set_lane(std::size_t lane, bool flag) {
    bits.lanes[lane] = std::bit_cast<float>(flag ? ~0U : 0U);
  }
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
  /// The index of the nearest voxel, or 0 in the lanes that are not `inside`.
  HWY_INLINE Ints nearest(const Vectors& voxel, Flags inside) const {
    const Vectors within = clamped(voxel, inside);
    const Floats half = splat(0.5F);
    return index({Floor(within.x + half), Floor(within.y + half), Floor(within.z + half)});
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

struct PoolTensors {
  PoolFloats xx, yy, zz, xy, xz, yz;

  HWY_INLINE Tensors get(std::size_t at) const {
    return {xx.get(at), yy.get(at), zz.get(at), xy.get(at), xz.get(at), yz.get(at)};
  }
  HWY_INLINE void set(std::size_t at, const Tensors& values) {
    xx.set(at, values.xx);
    yy.set(at, values.yy);
    zz.set(at, values.zz);
    xy.set(at, values.xy);
    xz.set(at, values.xz);
    yz.set(at, values.yz);
  }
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
    const Vectors corner = cube_corner(within);
    fractions_.set(at, minus(within, corner));
    moved_ |= replace(corners_, at, grid_.index(corner));
    return inside;
  }

  /// Asks for the cubes that the lanes will soon reach, since no hardware can foresee them.
  HWY_INLINE void prefetch(const PoolVectors& position, const PoolVectors& heading, float distance,
                           std::size_t lanes) {
    std::uint64_t changed = 0;
    for (std::size_t at = 0; at < lanes; at += kLanes) {
      const Vectors voxel = grid_.to_voxel(scale_add(splat(distance), heading.get(at), position.get(at)));
      changed |=
          replace(coming_corners_, at, grid_.index(cube_corner(grid_.clamped(voxel, grid_.holds(voxel)))));
    }
    for (; changed != 0; changed &= changed - 1) {
      const float* const first = cell(coming_corners_[__builtin_ctzll(changed)]);
#pragma GCC unroll 8
      for (std::size_t corner = 0; corner < 8; ++corner)
        __builtin_prefetch(first + corner_offset(corner), 0, 2);
    }
  }

  /// Samples the first `lanes` lanes where they were located. A cell is a vector here, rather than a lane.
  HWY_INLINE void interpolate(std::size_t lanes) {
    for (; moved_ != 0; moved_ &= moved_ - 1) load_cube(static_cast<std::size_t>(__builtin_ctzll(moved_)));
#pragma GCC unroll 2
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const auto x = Set(kCellTag, fractions_.x.lanes[lane]);
      const auto y = Set(kCellTag, fractions_.y.lanes[lane]);
      const auto z = Set(kCellTag, fractions_.z.lanes[lane]);
      for (std::size_t part = 0; part < kCellFloats; part += kCellWidth) {
        const auto& cube = cubes_[lane];
        const auto near = MulAdd(y, along_x(x, cube[2] + part), along_x(x, cube[0] + part));
        const auto rise = MulAdd(y, along_x(x, cube[6] + part), along_x(x, cube[4] + part));
        store_quads(kCellTag, MulAdd(z, rise, near), lane, part);
      }
    }
  }

  /// Values 4·quad to 4·quad + 3 of one group's samples, turned back into lanes.
  HWY_INLINE void values(std::size_t at, std::size_t quad, Floats& a, Floats& b, Floats& c, Floats& d) const {
    hn::LoadInterleaved4(kFloats, quads_[quad] + 4 * at, a, b, c, d);
  }

 private:
  using CellTag = hn::CappedTag<float, kCellFloats>;
  using CellPart = hn::Vec<CellTag>;
  static constexpr CellTag kCellTag{};
  static constexpr std::size_t kCellWidth = hn::MaxLanes(kCellTag);

  static HWY_INLINE CellPart along_x(CellPart x, const float* terms) {
    return MulAdd(x, Load(kCellTag, terms + kCellFloats), Load(kCellTag, terms));
  }

  /// Returns a bit for each lane of the pool whose index changed.
  static HWY_INLINE std::uint64_t replace(std::int32_t* indices, std::size_t at, Ints index) {
    const auto changed = Ne(index, hn::Load(kInts, indices + at));
    hn::Store(index, kInts, indices + at);
    return std::uint64_t{flag_bits(RebindMask(kFloats, changed))} << at;
  }

  HWY_INLINE Vectors cube_corner(const Vectors& within) const {
    return {Min(Floor(within.x), splat(last_corner_[0])), Min(Floor(within.y), splat(last_corner_[1])),
            Min(Floor(within.z), splat(last_corner_[2]))};
  }
  HWY_INLINE const float* cell(std::int32_t index) const {
    return cells_ + static_cast<std::size_t>(index) * kCellFloats;
  }
  HWY_INLINE std::size_t corner_offset(std::size_t corner) const {
    return (corner & 1) * strides_[0] + (corner >> 1 & 1) * strides_[1] + (corner >> 2) * strides_[2];
  }

  HWY_INLINE void load_cube(std::size_t lane) {
    for (std::size_t part = 0; part < kCellFloats; part += kCellWidth) {
      CellPart terms[8];
#pragma GCC unroll 8
      for (std::size_t i = 0; i < 8; ++i)
        terms[i] = Load(kCellTag, cell(corners_[lane]) + corner_offset(i) + part);
#pragma GCC unroll 3
      for (std::size_t axis = 1; axis < 8; axis *= 2) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < 8; ++i)
          terms[i] = (i & axis) != 0 ? terms[i] - terms[i - axis] : terms[i];
      }
#pragma GCC unroll 8
      for (std::size_t i = 0; i < 8; ++i) Store(terms[i], kCellTag, cubes_[lane][i] + part);
    }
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
  alignas(64) std::int32_t coming_corners_[kPoolLanes] = {};
  /// Each lane's cube of eight cells, as the terms in 1, x, y, xy, z, xz, yz and xyz. A fibre takes many
  /// samples in one cube, and in the field itself the corners often compete for one set of the cache.
  alignas(64) float cubes_[kPoolLanes][8][kCellFloats] = {};
  /// A bit for each lane whose cube is out of date.
  std::uint64_t moved_ = ~std::uint64_t{0} >> (64 - kPoolLanes);
  alignas(64) float quads_[kCellFloats / 4][4 * kPoolLanes] = {};
};

}  // namespace tracta::mri::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
