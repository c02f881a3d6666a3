// The tracker and the flow. A thread traces one half of a fibre and then the other, and takes the next seed
// as soon as it is done, so a long fibre idles no neighbour. trace_reference.cpp defines the result.
#pragma once

#include "mri/tracking/fibres.cl"

RECORD(TraceSettings) {
  Lattice field;
  Lattice mask;
  u32 has_mask;
  u32 seeds;
  /// 1 for Euler, 2 for the midpoint rule and 4 for RK4.
  u32 stages;
  float step;
  /// The most steps of each half.
  u32 forward_steps;
  u32 backward_steps;
  /// Of a whole fibre, as in JoinRules. A ring holds one point more than `max_steps`.
  u32 min_steps;
  u32 max_steps;
  /// The FA threshold, as a ratio of a tensor's spread to its mean.
  float min_spread;
  float max_turn;
  float max_first_turn;
};

/// The eight voxels round a point. Most stages fall in the same cell as the one before, so it stays in
/// registers: the threads of a warp are far apart, and each of their loads is a request of its own.
RECORD(Cell) {
  u32 index;
  float corners[8][6];
};

#define NO_CELL 0xFFFFFFFFu

FUNCTION void load_cell(GLOBAL const float4* field, Lattice lattice, bool of_tensors, Cell* cell) {
  const u32 dx = lattice.last.x > 0 ? 1 : 0;
  const u32 dy = lattice.last.y > 0 ? lattice.width : 0;
  const u32 dz = lattice.last.z > 0 ? lattice.width * lattice.height : 0;
  UNROLL
  for (u32 corner = 0; corner < 8; ++corner) {
    const u32 voxel = cell->index + (corner & 1) * dx + (corner >> 1 & 1) * dy + (corner >> 2) * dz;
    GLOBAL const float4* const at = field + (u64)voxel * (of_tensors ? 2 : 1);
    const float4 first = at[0];
    const float4 second = of_tensors ? at[1] : first;
    const float values[6] = {first.x, first.y, first.z, first.w, second.x, second.y};
    UNROLL
    for (int i = 0; i < 6; ++i) cell->corners[corner][i] = values[i];
  }
}

/// Trilinear, at voxel coordinates that the lattice holds. A vector is the result's xx, yy and zz.
FUNCTION Symmetric interpolate(GLOBAL const float4* field, Lattice lattice, bool of_tensors, Cell* cell,
                               Triple voxel) {
  const Triple last = lattice.last;
  const Triple within = at_most(triple(fmax(voxel.x, 0.0f), fmax(voxel.y, 0.0f), fmax(voxel.z, 0.0f)), last);
  const Triple low = at_most(triple(floor(within.x), floor(within.y), floor(within.z)),
                             triple(fmax(last.x - 1, 0.0f), fmax(last.y - 1, 0.0f), fmax(last.z - 1, 0.0f)));
  if (voxel_index(lattice, low) != cell->index) {
    cell->index = voxel_index(lattice, low);
    load_cell(field, lattice, of_tensors, cell);
  }
  const Triple f = minus(within, low);
  float sums[6] = {0, 0, 0, 0, 0, 0};
  UNROLL
  for (u32 corner = 0; corner < 8; ++corner) {
    const float weight =
        (corner & 1 ? f.x : 1 - f.x) * (corner & 2 ? f.y : 1 - f.y) * (corner & 4 ? f.z : 1 - f.z);
    UNROLL
    for (int i = 0; i < 6; ++i) sums[i] += weight * cell->corners[corner][i];
  }
  const Symmetric values = {sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]};
  return values;
}

/// How far along the last slope a stage samples, as a share of the step.
FUNCTION float stage_reach(u32 stage) { return stage == 0 ? 0.0f : stage == 3 ? 1.0f : 0.5f; }

FUNCTION float stage_weight(u32 stages, u32 stage) {
  if (stages == 4) return stage == 0 || stage == 3 ? 1.0f / 6 : 1.0f / 3;
  return stage + 1 == stages ? 1.0f : 0.0f;
}

/// The half that a thread is tracing.
RECORD(Walk) {
  u32 seed;
  /// 1 forwards and −1 backwards.
  float sign;
  /// So far, with the seed.
  u32 points;
  u32 most_steps;
  /// Of the forward half, once it has ended.
  u32 forward_points;
  Triple position;
  /// For a tracker, the direction of the last step. For a flow, what rounding has lost from the position.
  Triple memory;
};

FUNCTION void log_point(Walk* walk, TraceSettings s, GLOBAL float4* rings) {
  const u32 ring_size = s.max_steps + 1;
  const u32 place = walk->sign > 0 || walk->points == 0 ? walk->points : ring_size - walk->points;
  rings[(u64)walk->seed * ring_size + place] =
      make_float4(walk->position.x, walk->position.y, walk->position.z, 0);
  ++walk->points;
}

/// Each step function logs the walk's position if that is a point of the half, moves on, and returns whether
/// the half goes on.
FUNCTION bool step_through_tensors(GLOBAL const float4* field, GLOBAL const u8* mask, TraceSettings s,
                                   Cell* cell, Walk* walk, GLOBAL float4* rings) {
  const bool at_seed = walk->points == 0;
  const bool in_mask = s.has_mask == 0 || mask_holds(mask, s.mask, walk->position);
  Triple first = walk->memory;
  Triple slope = triple(0, 0, 0);
  Triple sum = slope;
  u32 stage = 0;
  NO_UNROLL
  for (; stage < s.stages; ++stage) {
    const Triple voxel =
        transformed(s.field.world_to_voxel, scale_add(stage_reach(stage) * s.step, slope, walk->position));
    if (!lattice_holds(s.field, voxel)) break;
    const SplitTensor split = split_tensor(interpolate(field, s.field, true, cell, voxel));
    if (!(split.mean > 0 && split.spread >= s.min_spread * split.mean)) break;
    const Triple axis = outer_eigenvector(split.shape, largest_root(determinant(split.shape)));
    slope = unit_along(axis, at_seed && stage == 0 ? walk->sign : inner(axis, first));
    if (stage == 0) first = slope;
    sum = scale_add(stage_weight(s.stages, stage), slope, sum);
  }
  if (stage == 0 || !in_mask) return false;
  log_point(walk, s, rings);

  const Triple direction = unit_along(sum, 1);
  const Triple turn = minus(direction, at_seed ? first : walk->memory);
  walk->memory = direction;
  walk->position = scale_add(s.step, direction, walk->position);
  return stage == s.stages && walk->points <= walk->most_steps &&
         inner(turn, turn) <= (at_seed ? s.max_first_turn : s.max_turn);
}

FUNCTION bool step_through_vectors(GLOBAL const float4* field, TraceSettings s, Cell* cell, Walk* walk,
                                   GLOBAL float4* rings) {
  if (walk->points == 0 || lattice_holds(s.field, transformed(s.field.world_to_voxel, walk->position)))
    log_point(walk, s, rings);
  const float time = walk->sign * s.step;
  Triple slope = triple(0, 0, 0);
  Triple sum = slope;
  NO_UNROLL
  for (u32 stage = 0; stage < s.stages; ++stage) {
    const Triple voxel =
        transformed(s.field.world_to_voxel, scale_add(stage_reach(stage) * time, slope, walk->position));
    if (!lattice_holds(s.field, voxel)) return false;
    const Symmetric values = interpolate(field, s.field, false, cell, voxel);
    slope = triple(values.xx, values.yy, values.zz);
    if (slope.x == 0 && slope.y == 0 && slope.z == 0) return false;
    sum = scale_add(stage_weight(s.stages, stage), slope, sum);
  }
  // Kahan's sum: over many small steps rounding would outgrow the error of RK4.
  const Triple move = scale_add(time, sum, walk->memory);
  const Triple end = scale_add(1, move, walk->position);
  walk->memory = minus(move, minus(end, walk->position));
  walk->position = end;
  return walk->points <= walk->most_steps;
}

/// What is left of a fibre that is cut to its greatest length, by the rule of join_halves.
FUNCTION Extent fibre_extent(TraceSettings s, u32 forward_points, u32 backward_points) {
  const u32 back = max(backward_points, 1u) - 1;
  const u32 points = min(back + forward_points, s.max_steps + 1);
  const Extent extent = {back, points > s.min_steps ? points : 0};
  return extent;
}

/// Ends the walk's half, and starts the other half or the next seed. Returns false where none is left.
FUNCTION bool next_half(Walk* walk, TraceSettings s, GLOBAL const Triple* seeds, GLOBAL u32* next_seed,
                        GLOBAL Extent* extents) {
  const bool was_forward = walk->sign > 0;
  if (was_forward) walk->forward_points = walk->points;
  if (was_forward && walk->points > 0 && s.backward_steps > 0) {
    walk->sign = -1;
    walk->most_steps = min(s.backward_steps, s.max_steps - min(walk->points - 1, (s.max_steps + 1) / 2));
  } else {
    if (walk->seed < s.seeds)
      extents[walk->seed] = fibre_extent(s, walk->forward_points, was_forward ? 0 : walk->points);
    walk->seed = fetch_and_add(next_seed, 1u);
    if (walk->seed >= s.seeds) return false;
    walk->sign = 1;
    walk->most_steps = s.forward_steps;
  }
  walk->points = 0;
  walk->position = seeds[walk->seed];
  walk->memory = triple(0, 0, 0);
  return true;
}

FUNCTION void trace_seeds(bool of_tensors, GLOBAL const float4* field, GLOBAL const u8* mask,
                          GLOBAL const Triple* seeds, TraceSettings s, GLOBAL u32* next_seed,
                          GLOBAL float4* rings, GLOBAL Extent* extents) {
  Cell cell = {NO_CELL, {{0}}};
  Walk walk = {s.seeds, 1, 0, 0, 0, {0, 0, 0}, {0, 0, 0}};
  bool has_work = true;
  bool goes_on = false;
  // The vote keeps this one loop. Split into a loop over steps within a loop over halves, it would make each
  // warp wait for its longest half.
  for (;;) {
    if (has_work && !goes_on) has_work = next_half(&walk, s, seeds, next_seed, extents);
    if (!any_in_warp(has_work)) return;
    if (has_work) {
      goes_on = of_tensors ? step_through_tensors(field, mask, s, &cell, &walk, rings)
                           : step_through_vectors(field, s, &cell, &walk, rings);
    }
  }
}

/// `next_seed` starts at 0. Any number of threads gives the same result.
KERNEL track_fibres(GLOBAL const float4* RESTRICT field, GLOBAL const u8* RESTRICT mask,
                    GLOBAL const Triple* RESTRICT seeds, TraceSettings settings, GLOBAL u32* next_seed,
                    GLOBAL float4* RESTRICT rings, GLOBAL Extent* RESTRICT extents) {
  trace_seeds(true, field, mask, seeds, settings, next_seed, rings, extents);
}

KERNEL trace_flow(GLOBAL const float4* RESTRICT field, GLOBAL const u8* RESTRICT mask,
                  GLOBAL const Triple* RESTRICT seeds, TraceSettings settings, GLOBAL u32* next_seed,
                  GLOBAL float4* RESTRICT rings, GLOBAL Extent* RESTRICT extents) {
  trace_seeds(false, field, mask, seeds, settings, next_seed, rings, extents);
}
