// The fit, with one voxel a thread. Samples and maps lie in rows of one volume each, so neighbouring threads
// read and write neighbouring words. fit_reference.cpp defines the result.
#pragma once

#include "mri/dti/measures.cl"
#include "mri/dti/solve.cl"

#define MIN_NORMAL_FLOAT 0x1p-126f
#define MAX_FLOAT 0x1.fffffep127f

RECORD(FitSettings) {
  u32 voxels;
  /// The length of a row: `voxels`, rounded up to whole groups.
  u32 stride;
  u32 volumes;
  /// 0x8000 where 16-bit samples are signed, and otherwise 0.
  u32 sign_bit;
  float slope;
  float intercept;
  /// The rounds weighted by the measured signal, 0 or 1, and then all weighted rounds.
  u32 measured_rounds;
  u32 weighted_rounds;
  /// The constants of these names in the host's headers.
  float max_log_weight;
  float min_tensor_pivot;
  float min_signal_pivot;
  float min_spread_for_mode;
  /// Turns the unknowns into mm²/s.
  float inverse_b_scale;
  MapRows rows;
};

/// One voxel's samples: 16-bit words or floats, whichever is not null.
RECORD(Voxel) {
  GLOBAL const u16* words;
  GLOBAL const float* floats;
  bool has_words;
  /// For each volume, two of the design's row and two of its column of the pseudo-inverse.
  GLOBAL const float4* design;
  /// Subtracted from each logarithm, so that the sums lose no digits to the scan's scale.
  float offset;
};

RECORD(Sample) {
  bool is_usable;
  /// Less the voxel's offset, and 0 where the sample is not usable.
  float logarithm;
};

FUNCTION Sample read_sample(Voxel voxel, FitSettings s, u32 volume) {
  const u64 at = (u64)volume * s.stride;
  // A word set into the mantissa of 2²³ becomes a float without the slow conversion unit.
  const float stored = voxel.has_words ? float_from_bits(voxel.words[at] ^ (0x4B000000u | s.sign_bit)) -
                                             float_from_bits(0x4B000000u | s.sign_bit)
                                       : voxel.floats[at];
  const float value = fma(s.slope, stored, s.intercept);
  const bool is_usable = value >= MIN_NORMAL_FLOAT && value <= MAX_FLOAT;
  const float logarithm = quick_log(fmax(value, MIN_NORMAL_FLOAT)) - voxel.offset;
  const Sample sample = {is_usable, is_usable ? logarithm : 0.0f};
  return sample;
}

FUNCTION Seven design_row(Voxel voxel, u32 volume) {
  const float4 a = voxel.design[4 * volume];
  const float4 b = voxel.design[4 * volume + 1];
  const Seven row = {{a.x, a.y, a.z, a.w, b.x, b.y, 1}};
  return row;
}

FUNCTION float predicted(Seven row, Seven x) {
  float sum = x.at[LN_S0];
  UNROLL
  for (int i = 0; i < LN_S0; ++i) sum += row.at[i] * x.at[i];
  return sum;
}

/// Solves without weights, which is right where every sample is usable, and returns how many are. Leaves
/// the voxel's offset at its largest sample.
FUNCTION u32 solve_unweighted(Voxel* voxel, FitSettings s, Seven* x) {
  voxel->offset = read_sample(*voxel, s, 0).logarithm;
  u32 usable = 0;
  float largest = -MAX_FLOAT;
  // Eight loads in flight from each thread keep the memory busy.
  UNROLL_BY_8
  for (u32 k = 0; k < s.volumes; ++k) {
    const Sample sample = read_sample(*voxel, s, k);
    const float4 a = voxel->design[4 * k + 2];
    const float4 b = voxel->design[4 * k + 3];
    const Seven inverse = {{a.x, a.y, a.z, a.w, b.x, b.y, b.z}};
    UNROLL
    for (int i = 0; i < UNKNOWNS; ++i) x->at[i] += inverse.at[i] * sample.logarithm;
    usable += sample.is_usable ? 1 : 0;
    largest = sample.is_usable ? fmax(largest, sample.logarithm) : largest;
  }
  voxel->offset += largest;
  x->at[LN_S0] -= largest;
  return usable;
}

/// Sums the equations for a correction to `x`. Solving for that, and not for the solution, lets each round
/// remove the rounding error of the last. Round 0 is unweighted.
FUNCTION void sum_equations(Voxel voxel, FitSettings s, u32 round, Seven x, bool by_rotations, Triangle* t) {
  clear_triangle(t);
  NO_UNROLL
  for (u32 k = 0; k < s.volumes; ++k) {
    const Sample sample = read_sample(voxel, s, k);
    const Seven row = design_row(voxel, k);
    const float prediction = predicted(row, x);
    const float log_weight = round == 0 ? 0.0f : round <= s.measured_rounds ? sample.logarithm : prediction;
    const float bounded = fmin(fmax(log_weight, -s.max_log_weight), s.max_log_weight);
    const float squared_weight = sample.is_usable ? quick_exp(2 * bounded) : 0.0f;
    if (by_rotations) {
      rotate_into_factors(t, row, sample.logarithm - prediction, squared_weight);
    } else {
      add_to_normal_equations(t, row, sample.logarithm - prediction, squared_weight);
    }
  }
}

/// Returns false where the usable samples cannot determine a tensor.
FUNCTION bool solve_voxel(Voxel* voxel, FitSettings s, Seven* x) {
  const u32 usable = solve_unweighted(voxel, s, x);
  if (usable < UNKNOWNS) return false;
  const bool has_gaps = usable < s.volumes;
  UNROLL
  for (int i = 0; i < UNKNOWNS; ++i) x->at[i] = has_gaps ? 0.0f : x->at[i];
  NO_UNROLL
  for (u32 round = has_gaps ? 0 : 1; round <= s.weighted_rounds; ++round) {
    Triangle t;
    bool is_precise = false;
    if (round > 0) {
      sum_equations(*voxel, s, round, *x, false, &t);
      is_precise = factorise_normal_equations(&t);
    }
    if (!is_precise) sum_equations(*voxel, s, round, *x, true, &t);
    if (round == 0 && !determines_tensor(&t, s.min_tensor_pivot, s.min_signal_pivot)) return false;
    add_solution(&t, x);
  }
  return true;
}

FUNCTION float rms_error(Voxel voxel, FitSettings s, Seven x) {
  float squares = 0;
  float count = 0;
  NO_UNROLL
  for (u32 k = 0; k < s.volumes; ++k) {
    const Sample sample = read_sample(voxel, s, k);
    const float error = quick_exp(sample.logarithm) - quick_exp(predicted(design_row(voxel, k), x));
    squares += sample.is_usable ? error * error : 0.0f;
    count += sample.is_usable ? 1.0f : 0.0f;
  }
  return fmin(sqrt(squares / count) * quick_exp(voxel.offset), MAX_FLOAT);
}

/// The threads past the last voxel write zeros, so that no part of a row is left unset.
FUNCTION void fit_voxel(Voxel voxel, FitSettings s, GLOBAL float* maps, GLOBAL u8* fitted) {
  Seven x = {{0, 0, 0, 0, 0, 0, 0}};
  const bool is_fitted = thread_index() < s.voxels && solve_voxel(&voxel, s, &x);
  fitted[thread_index()] = is_fitted ? 1 : 0;

  const MapColumn column = {maps + thread_index(), s.stride, is_fitted};
  put(column, s.rows.s0, fmin(quick_exp(x.at[LN_S0] + voxel.offset), MAX_FLOAT));
  put(column, s.rows.residual,
      is_fitted && s.rows.residual != MAP_NOT_WANTED ? rms_error(voxel, s, x) : 0.0f);
  UNROLL
  for (int i = 0; i < LN_S0; ++i) x.at[i] = is_fitted ? s.inverse_b_scale * x.at[i] : 0.0f;
  const Symmetric tensor = {x.at[0], x.at[1], x.at[2], x.at[3], x.at[4], x.at[5]};
  put_measures(column, s.rows, tensor, s.min_spread_for_mode);
}

// NOLINTBEGIN(modernize-use-nullptr): C has none.
KERNEL fit_words(GLOBAL const u16* RESTRICT samples, GLOBAL const float4* RESTRICT design,
                 FitSettings settings, GLOBAL float* RESTRICT maps, GLOBAL u8* RESTRICT fitted) {
  const Voxel voxel = {samples + thread_index(), 0, true, design, 0};
  fit_voxel(voxel, settings, maps, fitted);
}

KERNEL fit_floats(GLOBAL const float* RESTRICT samples, GLOBAL const float4* RESTRICT design,
                  FitSettings settings, GLOBAL float* RESTRICT maps, GLOBAL u8* RESTRICT fitted) {
  const Voxel voxel = {0, samples + thread_index(), false, design, 0};
  fit_voxel(voxel, settings, maps, fitted);
}
// NOLINTEND(modernize-use-nullptr)
