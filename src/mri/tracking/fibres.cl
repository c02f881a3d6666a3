// Where fibres start, where they are kept while they grow, which survive, and how they are packed.
#pragma once

#include "base/device/algebra.cl"

RECORD(Transform) { Triple x, y, z, offset; };

FUNCTION Triple transformed(Transform t, Triple p) {
  return triple(inner(t.x, p) + t.offset.x, inner(t.y, p) + t.offset.y, inner(t.z, p) + t.offset.z);
}

RECORD(Lattice) {
  Transform world_to_voxel;
  /// The coordinates of the last voxel.
  Triple last;
  u32 width;
  u32 height;
};

FUNCTION bool lattice_holds(Lattice lattice, Triple voxel) {
  return voxel.x >= -0.5f && voxel.y >= -0.5f && voxel.z >= -0.5f && voxel.x < lattice.last.x + 0.5f &&
         voxel.y < lattice.last.y + 0.5f && voxel.z < lattice.last.z + 0.5f;
}

FUNCTION Triple at_most(Triple a, Triple b) { return triple(fmin(a.x, b.x), fmin(a.y, b.y), fmin(a.z, b.z)); }

/// Of the voxel whose coordinates are these, rounded down. They are not negative.
FUNCTION u32 voxel_index(Lattice lattice, Triple voxel) {
  return (u32)voxel.x + lattice.width * ((u32)voxel.y + lattice.height * (u32)voxel.z);
}

FUNCTION bool mask_holds(GLOBAL const u8* mask, Lattice lattice, Triple world) {
  const Triple voxel = transformed(lattice.world_to_voxel, world);
  if (!lattice_holds(lattice, voxel)) return false;
  return mask[voxel_index(
             lattice, at_most(triple(voxel.x + 0.5f, voxel.y + 0.5f, voxel.z + 0.5f), lattice.last))] != 0;
}

/// The fields of Seeder, for seeds that are drawn.
RECORD(SeedSettings) {
  u64 key;
  u64 first_index;
  u32 seeds;
  /// 0 unless seeds fall in listed voxels.
  u32 voxels;
  u32 width;
  u32 height;
  /// 1 for a cube, and more for a ball.
  u32 most_draws;
  Transform to_world;
  u32 padding;
};

RECORD(RandomWords) { u32 a, b, c, d; };

/// Philox4x32-10, as random_words in base/math/random.hpp.
FUNCTION RandomWords philox(u64 key, u64 index, u32 draw) {
  RandomWords w = {(u32)index, (u32)(index >> 32), draw, 0};
  UNROLL
  for (u32 round = 0; round < 10; ++round) {
    const RandomWords next = {
        high_product(0xCD9E8D57u, w.c) ^ w.b ^ ((u32)key + round * 0x9E3779B9u), 0xCD9E8D57u * w.c,
        high_product(0xD2511F53u, w.a) ^ w.d ^ ((u32)(key >> 32) + round * 0xBB67AE85u), 0xD2511F53u * w.a};
    w = next;
  }
  return w;
}

/// Strictly between −1 and 1.
FUNCTION float centred(u32 word) { return ((float)(word >> 9) + 0.5f) * 0x1p-22f - 1; }

KERNEL draw_seeds(GLOBAL const u32* RESTRICT voxels, SeedSettings s, GLOBAL Triple* RESTRICT seeds) {
  if (thread_index() >= s.seeds) return;
  RandomWords words;
  Triple point;
  u32 draw = 0;
  do {
    words = philox(s.key, s.first_index + thread_index(), draw);
    point = triple(centred(words.a), centred(words.b), centred(words.c));
  } while (++draw < s.most_draws && inner(point, point) > 1);
  if (s.voxels > 0) {
    const u32 voxel = voxels[high_product(words.d, s.voxels)];
    const u32 row = voxel / s.width;
    const u32 slice = row / s.height;
    point = scale_add(0.5f, point, triple((float)(voxel % s.width), (float)(row % s.height), (float)slice));
  }
  seeds[thread_index()] = transformed(s.to_world, point);
}

/// Each seed has a ring with room for the longest fibre. The seed is its first point, the forward half
/// follows, and the backward half grows down from the ring's end, over any of the forward half that is cut
/// off.
RECORD(Extent) {
  /// The points before the seed.
  u32 back;
  /// 0 for a fibre that is dropped.
  u32 points;
};

FUNCTION Triple fibre_point(GLOBAL const float4* ring, u32 ring_size, Extent extent, u32 index) {
  const float4 point = ring[index < extent.back ? ring_size - extent.back + index : index - extent.back];
  return triple(point.x, point.y, point.z);
}

#define REGION_SPHERE 0
#define REGION_BOX 1
#define REGION_PLANE 2
#define REGION_MASK 3

RECORD(RegionShape) {
  /// Where a mask begins among the bytes of all masks.
  u64 first_byte;
  u32 kind;
  u32 is_excluded;
  Lattice lattice;
  /// A sphere's centre is `low`. A plane is a flat box without end, which a fibre need only straddle.
  Triple low;
  Triple high;
  float squared_radius;
};

FUNCTION bool fibre_touches(RegionShape region, GLOBAL const u8* masks, GLOBAL const float4* ring,
                            u32 ring_size, Extent extent) {
  bool was_above = false;
  bool was_below = false;
  for (u32 i = 0; i < extent.points; ++i) {
    const Triple p = fibre_point(ring, ring_size, extent, i);
    if (region.kind == REGION_MASK) {
      if (mask_holds(masks + region.first_byte, region.lattice, p)) return true;
    } else if (region.kind == REGION_SPHERE) {
      if (inner(minus(p, region.low), minus(p, region.low)) <= region.squared_radius) return true;
    } else {
      const bool remembers = region.kind == REGION_PLANE;
      was_above =
          (remembers && was_above) || (p.x >= region.low.x && p.y >= region.low.y && p.z >= region.low.z);
      was_below =
          (remembers && was_below) || (p.x <= region.high.x && p.y <= region.high.y && p.z <= region.high.z);
      if (was_above && was_below) return true;
    }
  }
  return false;
}

KERNEL apply_regions(GLOBAL const RegionShape* RESTRICT regions, u32 region_count,
                     GLOBAL const u8* RESTRICT masks, GLOBAL const float4* RESTRICT rings, u32 ring_size,
                     u32 seeds, GLOBAL Extent* RESTRICT extents) {
  const u32 seed = thread_index();
  if (seed >= seeds) return;
  Extent extent = extents[seed];
  for (u32 i = 0; i < region_count && extent.points > 0; ++i) {
    const bool touches = fibre_touches(regions[i], masks, rings + (u64)seed * ring_size, ring_size, extent);
    if (touches == (regions[i].is_excluded != 0)) extent.points = 0;
  }
  extents[seed] = extent;
}

/// The threads that pack one fibre, so that they read and write neighbouring points.
#define THREADS_PER_FIBRE 32

/// A stretch of a chunk's packed points, and the seeds whose fibres reach into it.
RECORD(PackWindow) { u32 first_seed, seeds, first_point, points; };

/// `starts` gives each seed's place among the packed points.
KERNEL pack_fibres(GLOBAL const float4* RESTRICT rings, u32 ring_size, GLOBAL const Extent* RESTRICT extents,
                   GLOBAL const u32* RESTRICT starts, PackWindow window, GLOBAL Triple* RESTRICT packed) {
  if (thread_index() / THREADS_PER_FIBRE >= window.seeds) return;
  const u32 seed = window.first_seed + thread_index() / THREADS_PER_FIBRE;
  const Extent extent = extents[seed];
  // It wraps round for a point before the window.
  const u32 start = starts[seed] - window.first_point;
  for (u32 i = thread_index() % THREADS_PER_FIBRE; i < extent.points; i += THREADS_PER_FIBRE) {
    if (start + i < window.points)
      packed[start + i] = fibre_point(rings + (u64)seed * ring_size, ring_size, extent, i);
  }
}
