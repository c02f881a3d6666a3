file(GLOB_RECURSE page_files CONFIGURE_DEPENDS page/*.html page/*.css page/*.js)
add_custom_command(
  OUTPUT page_files.inc
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${CMAKE_CURRENT_SOURCE_DIR}/page" "-DFILES=${page_files}"
          -DOUTPUT=page_files.inc -P "${CMAKE_CURRENT_SOURCE_DIR}/EmbedPage.cmake"
  DEPENDS ${page_files} EmbedPage.cmake
  VERBATIM)

# A plug-in beside the executable, since loading cpp-httplib's OpenSSL would slow every command's start.
add_library(tracta_http MODULE http/access.cpp http/connection.cpp http/http_server.cpp)
set_target_properties(tracta_http PROPERTIES
  PREFIX "" OUTPUT_NAME tracta-http LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_include_directories(tracta_http PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(tracta_http PRIVATE tracta_core PkgConfig::HTTPLIB)

add_library(tracta_viewer STATIC
  dti/description.cpp
  dti/fibre_message.cpp
  dti/recipe.cpp
  dti/routes.cpp
  dti/scene.cpp
  server/page.cpp
  server/scratch_folder.cpp
  server/server.cpp
  page_files.inc)
target_include_directories(tracta_viewer PUBLIC "${PROJECT_SOURCE_DIR}" PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(tracta_viewer PRIVATE TRACTA_HTTP_PLUGIN="$<TARGET_FILE_NAME:tracta_http>")
target_link_libraries(tracta_viewer PUBLIC Tracta::tracta nlohmann_json::nlohmann_json PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(tracta_viewer tracta_http)
