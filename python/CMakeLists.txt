execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED)

file(GLOB native_sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS NOMINSIZE ${native_sources})
target_include_directories(_native PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(_native PRIVATE Tracta::tracta)
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
# nanobind's own files are not written to be compiled as one.
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)

# The package as it is installed, so that PYTHONPATH=build/python finds it.
set(package "${CMAKE_CURRENT_BINARY_DIR}/tracta")
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}")
file(GLOB sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/tracta" CONFIGURE_DEPENDS tracta/*.py*)
foreach(name IN LISTS sources)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/tracta/${name}" "${package}/${name}" SYMBOLIC)
endforeach()
foreach(name tracta tracta-video.so)
  file(CREATE_LINK "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}" "${package}/${name}" SYMBOLIC)
endforeach()
