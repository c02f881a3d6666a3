tracta_module(io
  SOURCES avi.cpp
          bgzf.cpp
          bmp.cpp
          byte_reader.cpp
          byte_source.cpp
          capsule_model.cpp
          compression.cpp
          csv.cpp
          dat.cpp
          deferred_arrays.cpp
          deflate.cpp
          fibre_arrays.cpp
          fibre_file.cpp
          fibre_formats.cpp
          frame_decoder.cpp
          frame_file.cpp
          frame_folder.cpp
          frame_table.cpp
          gradient_files.cpp
          hit_formats.cpp
          hit_tables.cpp
          image_file.cpp
          image_header.cpp
          image_writer.cpp
          jpeg.cpp
          label_table.cpp
          manifest.cpp
          natural_order.cpp
          netpbm.cpp
          nifti.cpp
          nrrd.cpp
          nrrd_gradients.cpp
          nrrd_text.cpp
          picture_file.cpp
          png_reader.cpp
          points_file.cpp
          region_text.cpp
          sam.cpp
          sequence_file.cpp
          sheet_records.cpp
          stored_numbers.cpp
          stored_samples.cpp
          svm_text.cpp
          tck.cpp
          tensor_file.cpp
          text_table.cpp
          tiff.cpp
          timestamps.cpp
          trk.cpp
          trk_axes.cpp
          trx.cpp
          utf8.cpp
          video.cpp
          vtk.cpp
          vtp.cpp
          vtp_encoding.cpp
          zip.cpp
          zone_list.cpp
  SIMD finite_points.cpp letters.cpp
  LINKS tracta_core PkgConfig::ISAL PkgConfig::LIBZIP ZLIB::ZLIB BZip2::BZip2 EXPAT::EXPAT nifti::nifti2
        nlohmann_json::nlohmann_json JPEG::JPEG PNG::PNG TIFF::TIFF)

# A plug-in beside the executable, since linking FFmpeg would slow every command's start.
if(FFMPEG_FOUND)
  add_library(tracta_video MODULE ffmpeg_containers.cpp ffmpeg_decoder.cpp ffmpeg_input.cpp ffmpeg_survey.cpp ffmpeg_video.cpp)
  set_target_properties(tracta_video PROPERTIES
    PREFIX "" OUTPUT_NAME tracta-video LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  target_link_libraries(tracta_video PRIVATE tracta_core PkgConfig::FFMPEG)
  add_dependencies(tracta_io tracta_video)
endif()
