tracta_module(io
  SOURCES byte_reader.cpp
          byte_source.cpp
          compression.cpp
          csv.cpp
          dat.cpp
          deferred_arrays.cpp
          fibre_arrays.cpp
          fibre_file.cpp
          fibre_formats.cpp
          gradient_files.cpp
          image_file.cpp
          image_header.cpp
          image_writer.cpp
          label_table.cpp
          nifti.cpp
          nrrd.cpp
          nrrd_gradients.cpp
          nrrd_text.cpp
          points_file.cpp
          region_text.cpp
          stored_numbers.cpp
          stored_samples.cpp
          tck.cpp
          tensor_file.cpp
          text_table.cpp
          trk.cpp
          trk_axes.cpp
          trx.cpp
          utf8.cpp
          vtk.cpp
          vtp.cpp
          vtp_encoding.cpp
          zip.cpp
  SIMD finite_points.cpp
  LINKS tracta_core PkgConfig::ISAL PkgConfig::LIBZIP ZLIB::ZLIB BZip2::BZip2 EXPAT::EXPAT nifti::nifti2
        nlohmann_json::nlohmann_json)
