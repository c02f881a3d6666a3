# pixels/ holds only headers.
tracta_module(histogram LINKS tracta_base_device)
tracta_program(tracta_picture_histogram kLevelsProgram histogram/levels.cl)

tracta_module(io LINKS tracta_base_io JPEG::JPEG PNG::PNG TIFF::TIFF)

file(GLOB ffmpeg_sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/video" CONFIGURE_DEPENDS video/ffmpeg_*.cpp)
tracta_module(video EXCEPT ${ffmpeg_sources} LINKS tracta_picture_io)
# A plug-in beside the executable, since linking FFmpeg would slow every command's start.
if(FFMPEG_FOUND)
  list(TRANSFORM ffmpeg_sources PREPEND video/)
  add_library(tracta_video MODULE ${ffmpeg_sources})
  set_target_properties(tracta_video PROPERTIES
    PREFIX "" OUTPUT_NAME tracta-video LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  target_link_libraries(tracta_video PRIVATE tracta_base_core PkgConfig::FFMPEG)
  add_dependencies(tracta_picture_video tracta_video)
endif()

tracta_module(report LINKS tracta_base_plot)
