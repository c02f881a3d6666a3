add_executable(tracta commands.cpp main.cpp)
target_link_libraries(tracta PRIVATE tracta_viewer)

foreach(folder cli mri picture capsule dna tools)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(tracta_app_${folder} OBJECT ${sources})
  target_link_libraries(tracta_app_${folder} PRIVATE tracta_viewer CLI11::CLI11)
  target_link_libraries(tracta PRIVATE tracta_app_${folder})
endforeach()
# Apart, since CLI11 is slow to compile and seldom changes.
set_source_files_properties(cli/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
