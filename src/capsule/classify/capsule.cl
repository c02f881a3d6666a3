// Descriptors and scores. A model's terms cancel to many digits, and kernels have no doubles. So the cubic's
// table is summed in 64-bit fixed point, and the other kernels in pairs of floats, which hold about 46 bits.
#include "base/device/bin_counting.cl"
#include "base/device/dialect.h"

#ifdef __OPENCL_VERSION__
#pragma OPENCL FP_CONTRACT OFF
#endif

#define CAPSULE_ZONES 4
#define KERNEL_POWER 0
#define KERNEL_EXP 1
#define KERNEL_TANH 2

FUNCTION u32 pixel_bin(int red, int green, int blue) {
  const int value = max(max(red, green), blue);
  const int span = value - min(min(red, green), blue);
  if (span == 0) return (u32)(value & 0xC0);
  const int turn = red == value     ? (green > blue ? 0 : 6 * span) + green - blue
                   : green == value ? 2 * span + blue - red
                                    : 4 * span + red - green;
  return (u32)(value & 0xC0) + 16 * ((u32)(255 * span) / (u32)(64 * value)) +
         (u32)(85 * turn) / (u32)(32 * span);
}

FUNCTION u8 level_of_count(u32 count, u32 pixels) {
  const u32 q = (u32)(((u64)count * 204700000 + (u64)pixels * 49999) / ((u64)pixels * 100000));
  return (u8)((q >= 1) + (q >= 3) + (q >= 10) + (q >= 22) + (q >= 41) + (q >= 67) + (q >= 102) + (q >= 145) +
              (q >= 198) + (q >= 262) + (q >= 336) + (q >= 422) + (q >= 520) + (q >= 630) + (q >= 753));
}

/// A group takes a frame, whose pixels run from `starts[group]` to the next start. It writes 256 levels and
/// the mean R, G and B as record `first_record + group` of `descriptions`.
KERNEL describe_pixels(GLOBAL const u32* RESTRICT pixels, GLOBAL const u32* RESTRICT starts, u32 first_record,
                       GLOBAL u8* RESTRICT descriptions) {
  GROUP_SHARED u32 tables[BIN_TABLE_WORDS];
  const u32 frame = thread_index() / GROUP_SIZE;
  const u32 thread = thread_in_group();
  const u32 first = starts[frame];
  const u32 count = starts[frame + 1] - first;
  GLOBAL u8* const record = descriptions + (first_record + frame) * (BYTE_BINS + 3);

  clear_bins(tables);
  u32 reds = 0;
  u32 greens = 0;
  u32 blues = 0;
  UNROLL_BY_8
  for (u32 at = thread; at < count; at += GROUP_SIZE) {
    const u32 pixel = pixels[first + at];
    const u32 red = pixel & 0xFF;
    const u32 green = (pixel >> 8) & 0xFF;
    const u32 blue = (pixel >> 16) & 0xFF;
    count_bin(tables, pixel_bin((int)red, (int)green, (int)blue));
    reds += red;
    greens += green;
    blues += blue;
  }
  group_barrier();
  for (u32 bin = thread; bin < BYTE_BINS; bin += GROUP_SIZE)
    record[bin] = level_of_count(bin_total(tables, bin), count);

  group_barrier();
  tables[3 * thread] = reds;
  tables[3 * thread + 1] = greens;
  tables[3 * thread + 2] = blues;
  group_barrier();
  if (thread < 3) {
    u64 sum = count / 2;
    for (u32 other = 0; other < GROUP_SIZE; ++other) sum += tables[3 * other + thread];
    record[BYTE_BINS + thread] = (u8)(sum / count);
  }
}

/// A group takes a frame, and its threads the rows of the table that the frame needs. `levels` has a row of
/// `frames` for each bin. The table and the sums are signed numbers in two's complement.
KERNEL sum_cubic_cells(GLOBAL const u8* RESTRICT levels, u32 frames, GLOBAL const u32* RESTRICT slot_of_bin,
                       GLOBAL const u64* RESTRICT table, GLOBAL u64* RESTRICT sums) {
  // Each is 16 times a slot, and its level.
  GROUP_SHARED u32 filled[BYTE_BINS + 1];
  GROUP_SHARED u32 filled_count;
  GROUP_SHARED u64 partial[GROUP_SIZE * CAPSULE_ZONES];
  const u32 frame = thread_index() / GROUP_SIZE;
  const u32 thread = thread_in_group();

  for (u32 bin = thread; bin < BYTE_BINS; bin += GROUP_SIZE)
    filled[bin + 1] = 16 * slot_of_bin[bin] + levels[bin * frames + frame];
  group_barrier();
  if (thread == 0) {
    u32 kept = 1;
    filled[0] = 1;
    for (u32 at = 1; at <= BYTE_BINS; ++at) {
      const u32 entry = filled[at];
      if (entry / 16 != 0 && entry % 16 != 0) filled[kept++] = entry;
    }
    filled_count = kept;
  }
  group_barrier();

  const u32 count = filled_count;
  u64 first = 0;
  u64 second = 0;
  u64 third = 0;
  u64 fourth = 0;
  for (u32 pair = thread; pair < count * count; pair += GROUP_SIZE) {
    // Neighbouring threads share j, and so loop equally long.
    const u32 i = pair % count;
    const u32 j = pair / count;
    if (j > i) continue;
    const u32 plane = filled[i] / 16;
    const u32 row = filled[j] / 16;
    const u32 start = plane * (plane + 1) * (plane + 2) / 6 + row * (row + 1) / 2;
    const u32 outer = filled[i] % 16 * (filled[j] % 16);
    for (u32 k = 0; k <= j; ++k) {
      GLOBAL const u64* const cell = table + (start + filled[k] / 16) * CAPSULE_ZONES;
      const u32 weight = outer * (filled[k] % 16);
      first += cell[0] * weight;
      second += cell[1] * weight;
      third += cell[2] * weight;
      fourth += cell[3] * weight;
    }
  }
  partial[thread] = first;
  partial[GROUP_SIZE + thread] = second;
  partial[2 * GROUP_SIZE + thread] = third;
  partial[3 * GROUP_SIZE + thread] = fourth;
  group_barrier();
  if (thread < CAPSULE_ZONES) {
    u64 sum = 0;
    for (u32 other = 0; other < GROUP_SIZE; ++other) sum += partial[thread * GROUP_SIZE + other];
    sums[frame * CAPSULE_ZONES + thread] = sum;
  }
}

/// The number `high + low`, where `low` is below the rounding of `high`.
RECORD(FloatPair) {
  float high;
  float low;
};

FUNCTION FloatPair float_pair(float high, float low) {
  FloatPair pair;
  pair.high = high;
  pair.low = low;
  return pair;
}

FUNCTION FloatPair pair_from_sum(float large, float small) {
  const float high = large + small;
  return float_pair(high, small - (high - large));
}

FUNCTION FloatPair pair_sum(FloatPair a, FloatPair b) {
  const float high = a.high + b.high;
  const float from_b = high - a.high;
  return pair_from_sum(high, (a.high - (high - from_b)) + (b.high - from_b) + (a.low + b.low));
}

FUNCTION FloatPair pair_product(FloatPair a, FloatPair b) {
  // nvcc would fuse a plain product with the next sum, and its rounding would then be counted twice.
  const float high = fma(a.high, b.high, 0.0f);
  return pair_from_sum(high, fma(a.high, b.low, fma(a.low, b.high, fma(a.high, b.high, -high))));
}

FUNCTION FloatPair pair_times(FloatPair a, float b) { return pair_product(a, float_pair(b, 0.0f)); }

FUNCTION FloatPair pair_quotient(FloatPair a, FloatPair b) {
  const float inverse = 1.0f / b.high;
  const float guess = fma(a.high, inverse, 0.0f);
  return pair_from_sum(guess, fma(pair_sum(a, pair_times(b, -guess)).high, inverse, 0.0f));
}

/// For x up to 0. It is 2 to a whole power, times Taylor's series for the rest.
FUNCTION FloatPair pair_exp(FloatPair x) {
  if (x.high < -86.0f) return float_pair(0.0f, 0.0f);
  if (x.high > 0.0f) return float_pair(1.0f, 0.0f);
  const float halvings = floor(fma(x.high, -1.44269502f, 0.5f));
  const FloatPair rest = pair_sum(x, pair_times(float_pair(0.693147182f, -1.90465421e-9f), halvings));
  // The series times 11!, whose factors are then whole numbers that a float holds.
  FloatPair series = float_pair(1.0f, 0.0f);
  float factor = 1.0f;
  UNROLL
  for (int power = 11; power > 0; --power) {
    factor = fma(factor, (float)power, 0.0f);
    series = pair_sum(pair_product(series, rest), float_pair(factor, 0.0f));
  }
  return pair_times(pair_quotient(series, float_pair(factor, 0.0f)),
                    float_from_bits((u32)(127.0f - halvings) << 23));
}

RECORD(SupportVector) {
  FloatPair coefficient;
  FloatPair offset;
  u32 first_entry;
  u32 end_entry;
};

RECORD(VectorEntry) {
  FloatPair factor;
  u32 bin;
};

RECORD(VectorSettings) {
  u32 vectors;
  u32 slices;
  u32 function;
  u32 degree;
  FloatPair norm_factor;
};

FUNCTION FloatPair pair_kernel(FloatPair argument, u32 function, u32 degree) {
  const FloatPair one = float_pair(1.0f, 0.0f);
  if (function == KERNEL_POWER) {
    FloatPair power = one;
    for (u32 round = 0; round < degree; ++round) power = pair_product(power, argument);
    return power;
  }
  const float sign = copysign(1.0f, argument.high);
  const FloatPair decay = pair_exp(pair_times(argument, function == KERNEL_EXP ? 1.0f : -2.0f * sign));
  if (function == KERNEL_EXP) return decay;
  return pair_times(pair_quotient(pair_sum(one, pair_times(decay, -1.0f)), pair_sum(one, decay)), sign);
}

/// A thread takes one frame and one slice of the vectors. Neighbours take neighbouring frames, so they read
/// one entry of the model and one row of `levels` together. The host adds the slices.
KERNEL sum_vector_slices(GLOBAL const u8* RESTRICT levels, GLOBAL const float* RESTRICT squared_lengths,
                         u32 frames, GLOBAL const SupportVector* RESTRICT vectors,
                         GLOBAL const VectorEntry* RESTRICT entries, VectorSettings settings,
                         GLOBAL FloatPair* RESTRICT sums) {
  const u32 frame = thread_index() % frames;
  const u32 slice = thread_index() / frames;
  if (slice >= settings.slices) return;
  const FloatPair from_length = pair_times(settings.norm_factor, squared_lengths[frame]);
  FloatPair sum = float_pair(0.0f, 0.0f);
  for (u32 index = slice; index < settings.vectors; index += settings.slices) {
    const SupportVector vector = vectors[index];
    FloatPair argument = pair_sum(vector.offset, from_length);
    for (u32 at = vector.first_entry; at < vector.end_entry; ++at) {
      const VectorEntry entry = entries[at];
      argument = pair_sum(argument, pair_times(entry.factor, (float)levels[entry.bin * frames + frame]));
    }
    sum = pair_sum(
        sum, pair_product(vector.coefficient, pair_kernel(argument, settings.function, settings.degree)));
  }
  sums[thread_index()] = sum;
}
