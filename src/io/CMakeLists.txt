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
          label_table.cpp
          stored_numbers.cpp
          tck.cpp
          text_table.cpp
          trk.cpp
          trx.cpp
          vtk.cpp
          vtp.cpp
          vtp_encoding.cpp
          zip.cpp
  SIMD finite_points.cpp
  LINKS tracta_core PkgConfig::ISAL PkgConfig::LIBZIP ZLIB::ZLIB BZip2::BZip2 EXPAT::EXPAT nifti::nifti2
        nlohmann_json::nlohmann_json)
