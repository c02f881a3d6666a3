find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
enable_testing()

# Each folder with tests is one program: mri/dti gives mri_dti_tests.
file(GLOB_RECURSE folders RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS "*_test.cpp")
list(TRANSFORM folders REPLACE "/[^/]+$" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  string(REPLACE / _ suite ${folder})
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  add_executable(${suite}_tests ${sources})
  target_include_directories(${suite}_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  # Optimising the tests themselves costs more time than it saves.
  target_compile_options(${suite}_tests PRIVATE -O0 -g0)
  target_link_libraries(${suite}_tests PRIVATE Tracta::tracta GTest::gtest_main rapidcheck)
  add_test(NAME ${suite} COMMAND ${suite}_tests --gtest_brief=1)
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endforeach()

include(../devices.cmake)
