tracta_module(report
  SOURCES axes.cpp bar_plot.cpp canvas.cpp direction_plot.cpp fibre_picture.cpp fibre_raster.cpp html.cpp
          lettering.cpp level_plot.cpp line_plot.cpp png.cpp scan_findings.cpp scan_report.cpp scan_slices.cpp
          slices.cpp view.cpp
          exam.cpp exam_chart.cpp exam_folder.cpp exam_report.cpp exam_source.cpp exam_video.cpp exam_words.cpp
          exam_writer.cpp
  LINKS tracta_io tracta_capsule tracta_capsule_files tracta_dti tracta_tracking PNG::PNG Freetype::Freetype)
target_compile_definitions(tracta_report PRIVATE TRACTA_FONT="${TRACTA_FONT}")
set_source_files_properties(lettering.cpp PROPERTIES OBJECT_DEPENDS "${TRACTA_FONT}")
