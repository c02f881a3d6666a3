# Leaves faults/libfaults.so in the build folder, for a test's LD_PRELOAD.
add_library(faults MODULE faults.cpp)
set_target_properties(faults PROPERTIES
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/faults")
