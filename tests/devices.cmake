# What the device checks add to the C++ tests. docs/devices.md says what each can catch.
tracta_program(base_device_tests kProbeProgram base/device/probe.cl)

# The suites that run on every device of TRACTA_TEST_DEVICES.
file(GLOB_RECURSE test_sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "*_test.cpp")
set(parity_suites)
foreach(source IN LISTS test_sources)
  file(STRINGS "${source}" uses REGEX "ON_EVERY_BACKEND|every_device|tested_devices")
  if(uses)
    cmake_path(GET source PARENT_PATH folder)
    string(REPLACE / _ suite ${folder})
    list(APPEND parity_suites ${suite})
  endif()
endforeach()
list(REMOVE_DUPLICATES parity_suites)
list(TRANSFORM parity_suites REPLACE "(.+)" "$<TARGET_OBJECTS:\\1_tests>" OUTPUT_VARIABLE parity_objects)
# As one program, for scripts/bundle: each would hold much of the library again.
add_executable(parity_tests EXCLUDE_FROM_ALL ${parity_objects})
set_target_properties(parity_tests PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(parity_tests PRIVATE Tracta::tracta GTest::gtest_main rapidcheck)
add_executable(gpu-check-inputs "${PROJECT_SOURCE_DIR}/bench/gpu_check_inputs.cpp")

# ThreadSanitizer cannot see how PoCL and Oclgrind order their own threads. It checks the workers on the mock
# CUDA driver instead, in the command tests.
if(TRACTA_SANITIZE MATCHES thread)
  set_property(TEST ${parity_suites} APPEND PROPERTY ENVIRONMENT TRACTA_TEST_DEVICES=)
  return()
endif()

# Nor can the other sanitizers see into a kernel. They check the host's side, for which tiny jobs on PoCL will do.
set(filter */device_*)
set(too_large *AMillionHits*/reference)
if(TRACTA_SANITIZE)
  set(filter */Tiny*/device_*)
  set(too_large *AMillionHits*:*EachOfAllColours*)
endif()
set_property(TEST ${parity_suites} APPEND PROPERTY ENVIRONMENT GTEST_FILTER=-${too_large})

foreach(suite IN LISTS parity_suites)
  add_test(NAME ${suite}_on_two_small_devices COMMAND ${suite}_tests --gtest_brief=1 --gtest_filter=${filter})
  # After the plain run, which leaves the compiled kernels in the cache.
  set_tests_properties(${suite}_on_two_small_devices PROPERTIES DEPENDS ${suite} ENVIRONMENT
    "POCL_DEVICES=pthread pthread;POCL_MEMORY_LIMIT=1;OCL_ICD_VENDORS=pocl.icd;TRACTA_TEST_DEVICES=opencl:1,opencl:0"
    FAIL_REGULAR_EXPRESSION "PASSED  . 0 tests")
  if(TRACTA_SANITIZE)
    set_property(TEST ${suite} ${suite}_on_two_small_devices APPEND PROPERTY ENVIRONMENT
                 "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_LIST_DIR}/driver_leaks.txt:print_suppressions=0")
  else()
    add_test(NAME ${suite}_on_oclgrind COMMAND "${CMAKE_CURRENT_LIST_DIR}/oclgrind.sh" $<TARGET_FILE:${suite}_tests>
             --gtest_brief=1 --gtest_filter=*/Tiny*/device_*)
  endif()
endforeach()
