# Leaves mock-cuda/libcuda.so.1 in the build folder, where only a test's LD_LIBRARY_PATH finds it.
add_library(mock_cuda SHARED driver.cpp)
target_include_directories(mock_cuda SYSTEM PRIVATE "${TRACTA_CUDA_INCLUDE_DIR}")
target_compile_options(mock_cuda PRIVATE -O0)
set_target_properties(mock_cuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET default UNITY_BUILD OFF
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/mock-cuda")
