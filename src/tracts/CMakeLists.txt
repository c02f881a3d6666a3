tracta_module(tracts
  SOURCES density.cpp measures.cpp profile.cpp selection.cpp statistics.cpp
  SIMD measures_simd.cpp
  LINKS tracta_core tracta_device)
