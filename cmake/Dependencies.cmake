# Every library is a Debian 12 package. All are looked for before any is missed, so that one line mends a build.
set(missing_packages "")
# tracta_needs(PACKAGE VARIABLE...) notes the package as missing unless every variable is true.
macro(tracta_needs package)
  foreach(variable ${ARGN})
    if(NOT ${variable})
      list(APPEND missing_packages ${package})
    endif()
  endforeach()
endmacro()
macro(tracta_needs_package package name)
  find_package(${name} QUIET)
  tracta_needs(${package} ${name}_FOUND)
endmacro()
macro(tracta_needs_module package name module)
  pkg_check_modules(${name} QUIET IMPORTED_TARGET ${module})
  tracta_needs(${package} ${name}_FOUND)
endmacro()

include(CheckLanguage)
check_language(CXX)
tracta_needs(g++ CMAKE_CXX_COMPILER)
if(CMAKE_CXX_COMPILER)
  enable_language(C CXX)
  find_package(Threads REQUIRED)
endif()
tracta_needs_package(pkg-config PkgConfig)

tracta_needs_package(libfmt-dev fmt)
tracta_needs_package(libhwy-dev hwy)
tracta_needs_package(libeigen3-dev Eigen3)
tracta_needs_package(libcli11-dev CLI11)
tracta_needs_package(nlohmann-json3-dev nlohmann_json)
tracta_needs_package(zlib1g-dev ZLIB)
tracta_needs_package(libbz2-dev BZip2)
tracta_needs_package(libexpat1-dev EXPAT)
tracta_needs_package(libpng-dev PNG)
tracta_needs_package(libjpeg62-turbo-dev JPEG)
tracta_needs_package(libtiff-dev TIFF)
tracta_needs_package(libfreetype-dev Freetype)
tracta_needs_module(libisal-dev ISAL libisal)
tracta_needs_module(libzip-dev LIBZIP libzip)
tracta_needs_module(libcpp-httplib-dev HTTPLIB cpp-httplib)

pkg_check_modules(FFMPEG QUIET IMPORTED_TARGET libavformat>=59 libavcodec libavutil libswscale)
if(NOT FFMPEG_FOUND)
  message(NOTICE "FFmpeg's headers were not found, so this build reads only MJPEG in AVI and folders of frames. "
                 "For other videos:\n  sudo apt-get install libavformat-dev libavcodec-dev libswscale-dev")
endif()

# Only the header: the loader is opened at run time.
find_path(OPENCL_INCLUDE_DIR CL/cl.h)
tracta_needs(opencl-c-headers OPENCL_INCLUDE_DIR)

find_library(LIBSVM_LIBRARY svm)
find_path(LIBSVM_INCLUDE_DIR libsvm/svm.h)
tracta_needs(libsvm-dev LIBSVM_LIBRARY LIBSVM_INCLUDE_DIR)
add_library(libsvm::svm UNKNOWN IMPORTED)
set_target_properties(libsvm::svm PROPERTIES
  IMPORTED_LOCATION "${LIBSVM_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${LIBSVM_INCLUDE_DIR}")

# Debian's CMake file for libnifti2 names files that the package lacks.
find_library(NIFTI_LIBRARY nifti2)
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti)
tracta_needs(libnifti2-dev NIFTI_LIBRARY NIFTI_INCLUDE_DIR)
add_library(nifti::nifti2 UNKNOWN IMPORTED)
set_target_properties(nifti::nifti2 PROPERTIES
  IMPORTED_LOCATION "${NIFTI_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${NIFTI_INCLUDE_DIR}")

# The build puts this font into the program, so pictures need none at run time.
find_file(TRACTA_FONT DejaVuSans.ttf PATHS /usr/share/fonts
  PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF)
tracta_needs(fonts-dejavu-core TRACTA_FONT)

if(TRACTA_PYTHON)
  find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
  tracta_needs(python3-dev Python_FOUND)
endif()

if(missing_packages)
  list(REMOVE_DUPLICATES missing_packages)
  list(JOIN missing_packages " " names)
  message(FATAL_ERROR "Some of what Tracta is built with is missing. On Debian 12 this installs it:\n"
                      "  sudo apt-get install ${names}\n")
endif()
