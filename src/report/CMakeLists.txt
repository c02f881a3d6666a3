tracta_module(report
  SOURCES axes.cpp canvas.cpp lettering.cpp line_plot.cpp png.cpp
  LINKS tracta_core PNG::PNG Freetype::Freetype)
target_compile_definitions(tracta_report PRIVATE TRACTA_FONT="${TRACTA_FONT}")
set_source_files_properties(lettering.cpp PROPERTIES OBJECT_DEPENDS "${TRACTA_FONT}")
