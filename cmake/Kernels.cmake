# Finds nvcc, and embeds kernel texts in the program that launches them.
option(TRACTA_CUDA "Compile the kernels for CUDA, where there is an nvcc" ON)
# The presets set it each time, so a build for users never inherits the tests' choice from the cache.
set(TRACTA_CUDA_ARCHITECTURES "" CACHE STRING
    "The GPUs that get machine code, such as 80;90, or empty for all. Others compile the PTX when they load it")
set(TRACTA_OLDEST_CUDA_ARCHITECTURE 75)

set(TRACTA_HAS_CUDA OFF)
if(TRACTA_CUDA)
  find_program(TRACTA_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(TRACTA_NVCC)
    file(REAL_PATH "${TRACTA_NVCC}" nvcc_file)
    cmake_path(GET nvcc_file PARENT_PATH nvcc_folder)
    find_path(TRACTA_CUDA_INCLUDE_DIR cuda.h HINTS "${nvcc_folder}/../include"
              "${nvcc_folder}/../targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include")
    execute_process(COMMAND "${TRACTA_NVCC}" --list-gpu-code OUTPUT_VARIABLE nvcc_codes ERROR_QUIET)
    if(TRACTA_CUDA_INCLUDE_DIR AND nvcc_codes MATCHES "sm_${TRACTA_OLDEST_CUDA_ARCHITECTURE}\n")
      set(TRACTA_HAS_CUDA ON)
    endif()
  endif()
  if(NOT TRACTA_HAS_CUDA)
    message(NOTICE "No usable nvcc was found, so this build leaves CUDA out. It runs on the CPU and on OpenCL.")
  endif()
endif()

if(TRACTA_HAS_CUDA)
  # One PTX serves every architecture, so the slow front end runs once.
  set(codes compute_${TRACTA_OLDEST_CUDA_ARCHITECTURE})
  set(architectures 75 80 86 89 90 100 120)
  if(TRACTA_CUDA_ARCHITECTURES)
    set(architectures ${TRACTA_CUDA_ARCHITECTURES})
  endif()
  foreach(architecture IN LISTS architectures)
    if(nvcc_codes MATCHES "sm_${architecture}\n")
      string(APPEND codes ",sm_${architecture}")
    endif()
  endforeach()
  # Division and square root are as exact as OpenCL's, to 2 units in the last place.
  set(TRACTA_NVCC_FLAGS
      -x cu -std=c++17 --fatbin --no-compress --prec-div=false --prec-sqrt=false "-I${PROJECT_SOURCE_DIR}/src"
      -arch=compute_${TRACTA_OLDEST_CUDA_ARCHITECTURE} -code=${codes}
      -Xptxas --warn-on-double-precision-use,--warn-on-spills,--warn-on-local-memory-usage)
  # Another nvcc or architecture may spill where the tested one does not, which should not stop a user's build.
  if(TRACTA_BUILD_TESTS AND TRACTA_CUDA_ARCHITECTURES)
    list(APPEND TRACTA_NVCC_FLAGS -Xptxas -Werror --Werror all-warnings)
  endif()
endif()

# tracta_program(TARGET SYMBOL TEXT) adds `const Program tracta::kernels::SYMBOL` to TARGET, made from the kernel text
# in the file TEXT. The text's own includes are named from src/.
function(tracta_program target symbol text)
  cmake_path(ABSOLUTE_PATH text)
  # With its target's name, since two folders may each have a fit.cl.
  cmake_path(GET text STEM name)
  string(REGEX REPLACE "^tracta_" "" name "${target}_${name}")
  set(stem "${PROJECT_BINARY_DIR}/kernels/${name}")
  set(flatten "${PROJECT_SOURCE_DIR}/cmake/FlattenKernel.cmake")
  add_custom_command(OUTPUT "${stem}.cl" DEPENDS "${text}" "${flatten}" DEPFILE "${stem}.d"
    COMMAND "${CMAKE_COMMAND}" "-DTEXT=${text}" "-DROOT=${PROJECT_SOURCE_DIR}/src" "-DSTEM=${stem}" -P "${flatten}"
    COMMENT "Gathering the kernel text ${name}" VERBATIM)
  set(embedded "${stem}.cl")
  if(TRACTA_HAS_CUDA)
    add_custom_command(OUTPUT "${stem}.fatbin" DEPENDS "${stem}.cl"
      COMMAND "${TRACTA_NVCC}" ${TRACTA_NVCC_FLAGS} "${stem}.cl" -o "${stem}.fatbin"
      COMMENT "Compiling the kernel text ${name} for CUDA" VERBATIM)
    list(APPEND embedded "${stem}.fatbin")
  endif()
  configure_file("${PROJECT_SOURCE_DIR}/cmake/program.cpp.in" "${stem}.cpp" @ONLY)
  set_source_files_properties("${stem}.cpp" PROPERTIES OBJECT_DEPENDS "${embedded}" SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE "${stem}.cpp")
endfunction()
