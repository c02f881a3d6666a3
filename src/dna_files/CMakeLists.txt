tracta_module(dna_files
  SOURCES hit_output.cpp indexes.cpp search_file.cpp search_pipeline.cpp sequence_counts.cpp
  LINKS tracta_core tracta_io tracta_dna)
target_compile_definitions(tracta_dna_files PRIVATE TRACTA_VERSION="${PROJECT_VERSION}")
