tracta_module(io
  SOURCES byte_reader.cpp
          byte_source.cpp
          compression.cpp
          fibre_file.cpp
          tck.cpp
          text_table.cpp
  LINKS tracta_core PkgConfig::ISAL ZLIB::ZLIB BZip2::BZip2 nifti::nifti2)
