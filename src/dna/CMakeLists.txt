tracta_module(dna
  SOURCES builder.cpp
          collector.cpp
          device_finder.cpp
          dna_trials.cpp
          fm_finder.cpp
          format.cpp
          index.cpp
          index_file.cpp
          index_writer.cpp
          queries.cpp
          reference.cpp
          search.cpp
          seed_plans.cpp
          suffix_array_finder.cpp
          suffix_sort.cpp
          usable_memory.cpp
  LINKS tracta_core tracta_device PkgConfig::ISAL)
tracta_program(tracta_dna kFindProgram find.cl)
# A rank and a count of mismatches are each a few of these instructions, which every x86 CPU since 2008 has.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(tracta_dna PRIVATE -mpopcnt)
endif()
