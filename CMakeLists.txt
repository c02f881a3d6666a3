cmake_minimum_required(VERSION 3.25)
project(Tracta VERSION 0.1.0 LANGUAGES C CXX)

option(TRACTA_BUILD_TESTS "Build the C++ tests" OFF)
option(TRACTA_WARNINGS_AS_ERRORS "Stop at a compiler warning" OFF)
set(TRACTA_SANITIZE "" CACHE STRING "A list for -fsanitize=")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Kernels.cmake)

# In order of dependence: a folder may use only those above it.
add_subdirectory(src/core)
add_subdirectory(src/device)
add_subdirectory(src/io)
add_subdirectory(src/dti)
add_subdirectory(src/tracking)
add_subdirectory(src/tracts)
add_subdirectory(src/report)
add_subdirectory(viewer)
add_subdirectory(app)

if(TRACTA_BUILD_TESTS)
  add_subdirectory(tests/unit)
  if(TRACTA_HAS_CUDA)
    add_subdirectory(tests/mock_cuda)
  endif()
endif()
