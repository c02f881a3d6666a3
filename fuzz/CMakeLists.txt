add_library(fuzz_targets STATIC atlas.cpp capsule.cpp dna_index.cpp exam_targets.cpp pictures.cpp seeds.cpp
                                sequences.cpp targets.cpp)
target_include_directories(fuzz_targets PUBLIC "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/tests/unit")
target_link_libraries(fuzz_targets PUBLIC Tracta::tracta)

if(TRACTA_BUILD_FUZZER)
  add_executable(tracta-fuzz main.cpp)
  target_link_libraries(tracta-fuzz PRIVATE fuzz_targets)
  target_link_options(tracta-fuzz PRIVATE -fsanitize=fuzzer)
endif()

if(TRACTA_BUILD_TESTS)
  target_compile_options(fuzz_targets PRIVATE -O0)
  target_link_libraries(fuzz_tests PRIVATE fuzz_targets)
  target_compile_definitions(fuzz_tests PRIVATE TRACTA_FOUND_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/found")
endif()
