# Flags for all of Tracta's code, and the function that declares a folder of the library.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# The loops that matter are vectorised by hand, so -O3 buys only build time.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Without contraction a product and a sum round alike wherever the compiler inlines them, which
# repeatable results need. The SIMD code asks for its fused operations by name.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno
                    -fopenmp-simd)
if(TRACTA_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
if(TRACTA_SANITIZE)
  add_compile_options(-fsanitize=${TRACTA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TRACTA_SANITIZE})
  # These take a quarter of the build, and AddressSanitizer reports the accesses that they would.
  add_compile_options(-fno-sanitize=null,vptr,object-size,pointer-overflow)
endif()

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE_PROGRAM}")
endif()

add_library(tracta_library INTERFACE)
add_library(Tracta::tracta ALIAS tracta_library)

# tracta_module(FOLDER [SIMD FILE...] [EXCEPT FILE...] [LINKS ...]) makes the target tracta_FIELD_FOLDER from the
# sources in that folder of the current field. SIMD files, which are those named *_simd.cpp and those listed,
# include themselves once an instruction set, so they stay out of unity builds.
function(tracta_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SIMD;EXCEPT;LINKS")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME field)
  set(target tracta_${field}_${folder})
  list(TRANSFORM module_SIMD PREPEND ${folder}/)
  list(TRANSFORM module_EXCEPT PREPEND ${folder}/)
  file(GLOB sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(REMOVE_ITEM sources ${module_EXCEPT})
  add_library(${target} STATIC ${sources})
  list(FILTER sources INCLUDE REGEX "_simd[.]cpp$")
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(${target} PUBLIC ${module_LINKS})
  set_source_files_properties(${sources} ${module_SIMD} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(tracta_library INTERFACE ${target})
endfunction()
