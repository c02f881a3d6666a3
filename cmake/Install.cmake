# What a wheel holds, and what `cmake --install` and the .deb hold.
include(GNUInstallDirs)
# The program looks for its plug-ins beside itself.
set(programs tracta tracta_http)
if(TARGET tracta_video)
  list(APPEND programs tracta_video)
endif()

macro(install_workflow share)
  install(DIRECTORY workflow DESTINATION "${share}/tracta" USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
endmacro()

if(SKBUILD)
  install(TARGETS ${programs} _native DESTINATION tracta)
  install_workflow("${SKBUILD_DATA_DIR}/share")
  return()
endif()

# Only what include/tracta declares is visible in it.
set(public_modules mri_dwi mri_dti mri_kurtosis mri_fod mri_tracking mri_connectome picture_histogram capsule_model
    capsule_classify capsule_barriers dna_index dna_search)
list(TRANSFORM public_modules REPLACE "(.+)" "$<TARGET_OBJECTS:tracta_\\1>")
add_library(tracta_shared SHARED ${public_modules})
set_target_properties(tracta_shared PROPERTIES
  OUTPUT_NAME tracta EXPORT_NAME tracta VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINKER_LANGUAGE CXX)
target_link_libraries(tracta_shared PRIVATE Tracta::tracta)
target_link_options(tracta_shared PRIVATE LINKER:--no-undefined)
target_compile_features(tracta_shared INTERFACE cxx_std_20)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(TractaConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
set(cmake_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Tracta")
install(TARGETS tracta_shared EXPORT Tracta INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT Tracta NAMESPACE Tracta:: FILE TractaConfig.cmake DESTINATION "${cmake_folder}")
install(FILES "${PROJECT_BINARY_DIR}/TractaConfigVersion.cmake" DESTINATION "${cmake_folder}")
install(DIRECTORY include/tracta TYPE INCLUDE)

install(TARGETS ${programs} DESTINATION lib/tracta)
set(staged "${PROJECT_BINARY_DIR}/staged")
file(MAKE_DIRECTORY "${staged}/bin")
file(CREATE_LINK ../lib/tracta/tracta "${staged}/bin/tracta" SYMBOLIC)
install(DIRECTORY "${staged}/bin" DESTINATION .)

add_custom_command(OUTPUT "${staged}/tracta.1.gz" "${staged}/completion" DEPENDS tracta
  COMMAND tracta manual --format man -o "${staged}/tracta.1" --force --quiet
  COMMAND gzip --best --no-name --force "${staged}/tracta.1"
  COMMAND tracta manual --format bash -o "${staged}/completion" --force --quiet
  COMMENT "Writing the manual page and the shell completion" VERBATIM)
add_custom_target(installed ALL DEPENDS "${staged}/tracta.1.gz" tracta_shared)
install(FILES "${staged}/tracta.1.gz" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${staged}/completion" RENAME tracta DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")

set(doc_folder "${CMAKE_INSTALL_DATADIR}/doc/tracta")
install(FILES README.md CHANGELOG.md NOTICE DESTINATION "${doc_folder}")
install(FILES LICENSE RENAME copyright DESTINATION "${doc_folder}")
install(DIRECTORY docs DESTINATION "${doc_folder}")
install_workflow("${CMAKE_INSTALL_DATADIR}")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tracta)
set(CPACK_PACKAGE_CONTACT "The Tracta authors")
set(CPACK_PACKAGE_DESCRIPTION "Tensor maps and fibre tracts from diffusion MRI, image histograms,
capsule endoscopy and genome search. For research, not for diagnosis.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, curl, dcm2niix")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, ocl-icd-libopencl1, samtools, xdg-utils")
include(CPack)
