find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
enable_testing()

# Each folder below this one is one test program.
file(GLOB suites LIST_DIRECTORIES true RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS "*")
list(REMOVE_ITEM suites CMakeLists.txt support)
foreach(suite IN LISTS suites)
  file(GLOB sources CONFIGURE_DEPENDS "${suite}/*.cpp")
  add_executable(${suite}_tests ${sources})
  target_include_directories(${suite}_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  # Optimising the tests themselves costs more time than it saves.
  target_compile_options(${suite}_tests PRIVATE -O0 -g0)
  target_link_libraries(${suite}_tests PRIVATE Tracta::tracta GTest::gtest_main rapidcheck)
  add_test(NAME ${suite} COMMAND ${suite}_tests --gtest_brief=1)
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endforeach()

include(../devices.cmake)
