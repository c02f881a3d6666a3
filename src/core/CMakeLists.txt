tracta_module(core
  SOURCES algebra.cpp bin_counter.cpp failure.cpp masks.cpp memory.cpp outputs.cpp plugin.cpp progress.cpp regions.cpp samples.cpp
          svm.cpp tensor.cpp text.cpp threads.cpp zones.cpp
  SIMD voxel_lookup.cpp
  LINKS fmt::fmt hwy::hwy Threads::Threads ${CMAKE_DL_LIBS})
# AVX2 machines are the rule; SSE4 and the scalar form serve the rest, and each set costs build time.
# The code keeps vectors in structures, which SVE forbids.
target_compile_definitions(tracta_core PUBLIC "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
