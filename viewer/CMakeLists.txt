# The page's files as C++ initialisers. They are made on configuring, so that clang-tidy finds them too.
file(GLOB_RECURSE page_files RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/page" CONFIGURE_DEPENDS
     page/*.html page/*.css page/*.js)
set(initialisers "")
foreach(name IN LISTS page_files)
  file(READ "page/${name}" text)
  string(APPEND initialisers "{\"${name}\", R\"page_file(${text})page_file\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "page/${name}")
endforeach()
file(CONFIGURE OUTPUT page_files.inc CONTENT "@initialisers@" @ONLY)

# A plug-in beside the executable, since loading cpp-httplib's OpenSSL would slow every command's start.
add_library(tracta_http MODULE http/access.cpp http/connection.cpp http/http_server.cpp)
set_target_properties(tracta_http PROPERTIES
  PREFIX "" OUTPUT_NAME tracta-http LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_include_directories(tracta_http PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(tracta_http PRIVATE tracta_base_core PkgConfig::HTTPLIB)

add_library(tracta_viewer STATIC
  capsule/review.cpp
  capsule/routes.cpp
  dti/description.cpp
  dti/dissection.cpp
  dti/download.cpp
  dti/fibre_files.cpp
  dti/fibre_message.cpp
  dti/later_deconvolution.cpp
  dti/request_regions.cpp
  dti/results.cpp
  dti/routes.cpp
  dti/scene.cpp
  dti/scene_fods.cpp
  dti/scene_images.cpp
  dti/scene_maps.cpp
  dti/track_request.cpp
  server/page.cpp
  server/requests.cpp
  server/server.cpp)
target_include_directories(tracta_viewer PUBLIC "${PROJECT_SOURCE_DIR}" PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(tracta_viewer PRIVATE TRACTA_HTTP_PLUGIN="$<TARGET_FILE_NAME:tracta_http>")
target_link_libraries(tracta_viewer PUBLIC Tracta::tracta nlohmann_json::nlohmann_json)
add_dependencies(tracta_viewer tracta_http)
