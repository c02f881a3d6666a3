// Kernels that use each word of the dialect.
#include "base/device/dialect.h"

RECORD(ProbeLine) {
  float slope;
  u32 count;
  u64 offset;
};

KERNEL probe_line(GLOBAL const float* RESTRICT x, GLOBAL float4* RESTRICT y, ProbeLine line) {
  const u32 i = thread_index();
  if (i >= line.count) return;
  y[i] = make_float4(line.slope * x[i] + (float)(line.offset >> 32), quick_log(quick_exp(x[i])),
                     float_from_bits(0x3F800000u), (float)high_product(i, 0x80000000u));
}

/// Reverses each group's values, and adds them all up.
KERNEL probe_reverse(GLOBAL u32* values, GLOBAL u32* sum) {
  GROUP_SHARED u32 shared[GROUP_SIZE];
  shared[thread_in_group()] = values[thread_index()];
  group_barrier();
  values[thread_index()] = shared[GROUP_SIZE - 1 - thread_in_group()];
  fetch_and_add(sum, shared[thread_in_group()]);
}
