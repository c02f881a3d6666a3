tracta_module(histogram
  SOURCES histogram.cpp histogram_trials.cpp level_counters.cpp
  SIMD levels_simd.cpp
  LINKS tracta_core tracta_device)
tracta_program(tracta_histogram kLevelsProgram levels.cl)
