tracta_module(core
  LINKS fmt::fmt hwy::hwy Threads::Threads ${CMAKE_DL_LIBS} PkgConfig::ISAL ZLIB::ZLIB nlohmann_json::nlohmann_json)
# AVX2 machines are the rule; SSE4 and scalar code serve the rest, and each set costs build time.
# The code keeps vectors in structures, which SVE forbids.
target_compile_definitions(tracta_base_core PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)"
  TRACTA_VERSION="${PROJECT_VERSION}")

tracta_module(math LINKS tracta_base_core)
target_link_libraries(tracta_base_math PRIVATE Eigen3::Eigen)
# Apart, since Eigen is slow to compile and seldom changes.
set_source_files_properties(math/dense.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(TRACTA_HAS_CUDA)
  tracta_module(device EXCEPT cuda_absent.cpp LINKS tracta_base_math)
  target_include_directories(tracta_base_device SYSTEM PRIVATE "${TRACTA_CUDA_INCLUDE_DIR}")
  target_compile_definitions(tracta_base_device PRIVATE
    TRACTA_OLDEST_CUDA_ARCHITECTURE=${TRACTA_OLDEST_CUDA_ARCHITECTURE})
else()
  tracta_module(device EXCEPT cuda.cpp LINKS tracta_base_math)
endif()
target_include_directories(tracta_base_device SYSTEM PRIVATE "${OPENCL_INCLUDE_DIR}")

tracta_module(io LINKS tracta_base_core PkgConfig::LIBZIP BZip2::BZip2)

tracta_module(plot LINKS tracta_base_io PNG::PNG Freetype::Freetype)
target_compile_definitions(tracta_base_plot PRIVATE TRACTA_FONT="${TRACTA_FONT}")
set_source_files_properties(plot/font.cpp PROPERTIES OBJECT_DEPENDS "${TRACTA_FONT}")
