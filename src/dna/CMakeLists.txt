tracta_module(index LINKS tracta_base_device PkgConfig::ISAL)

tracta_module(search LINKS tracta_dna_index)
tracta_program(tracta_dna_search kFindProgram search/find.cl)

# A rank and a count of mismatches are each a few of these instructions, which every x86 CPU since 2008 has.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(tracta_dna_index PRIVATE -mpopcnt)
  target_compile_options(tracta_dna_search PRIVATE -mpopcnt)
endif()

tracta_module(io SIMD letters.cpp LINKS tracta_base_io)
tracta_module(pipeline LINKS tracta_dna_search tracta_dna_io)
