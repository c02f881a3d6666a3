# Every library is a Debian 12 package; scripts/lib/packages.sh lists them.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
find_package(EXPAT REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)

# Only the header: the loader is opened at run time.
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)

# Debian's CMake file for libnifti2 names files that the package lacks.
find_library(NIFTI_LIBRARY nifti2 REQUIRED)
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
add_library(nifti::nifti2 UNKNOWN IMPORTED)
set_target_properties(nifti::nifti2 PROPERTIES
  IMPORTED_LOCATION "${NIFTI_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${NIFTI_INCLUDE_DIR}")

find_package(PNG REQUIRED)
find_package(Freetype REQUIRED)
# The build puts this font into the program, so pictures need none at run time.
find_file(TRACTA_FONT DejaVuSans.ttf REQUIRED PATHS /usr/share/fonts
  PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF)
