tracta_module(device
  SOURCES crew.cpp device.cpp host_form.cpp opencl_api.cpp opencl_device.cpp opencl_program.cpp placement.cpp
          program_cache.cpp queue.cpp registry.cpp trials.cpp
  LINKS tracta_core ${CMAKE_DL_LIBS})
target_include_directories(tracta_device SYSTEM PRIVATE "${OPENCL_INCLUDE_DIR}")

if(TRACTA_HAS_CUDA)
  target_sources(tracta_device PRIVATE cuda.cpp)
  target_include_directories(tracta_device SYSTEM PRIVATE "${TRACTA_CUDA_INCLUDE_DIR}")
  target_compile_definitions(tracta_device PRIVATE TRACTA_OLDEST_CUDA_ARCHITECTURE=${TRACTA_OLDEST_CUDA_ARCHITECTURE})
else()
  target_sources(tracta_device PRIVATE cuda_absent.cpp)
endif()
