add_executable(tracta
  arguments.cpp
  barriers.cpp
  capsule_facts.cpp
  capsule_models.cpp
  console.cpp
  dna_facts.cpp
  fibre_commands.cpp
  fitting.cpp
  gradient_verdict.cpp
  inputs.cpp
  main.cpp
  manual.cpp
  parser.cpp
  picture_facts.cpp
  session.cpp
  shard.cpp
  study.cpp
  tables.cpp
  study_report.cpp
  tensor_input.cpp
  tracking.cpp
  trials.cpp
  video_input.cpp
  commands/bench.cpp
  commands/capsule_evaluate.cpp
  commands/capsule_features.cpp
  commands/capsule_import.cpp
  commands/capsule_segment.cpp
  commands/capsule_train.cpp
  commands/demo.cpp
  commands/devices.cpp
  commands/dna_index.cpp
  commands/dna_search.cpp
  commands/dti_check.cpp
  commands/dti_fit.cpp
  commands/dti_run.cpp
  commands/dti_stats.cpp
  commands/dti_track.cpp
  commands/dti_view.cpp
  commands/flow.cpp
  commands/hist.cpp
  commands/info.cpp
  commands/manual.cpp
  commands/selftest.cpp
  commands/tracts_convert.cpp
  commands/tracts_density.cpp
  commands/tracts_filter.cpp
  commands/tracts_merge.cpp
  commands/tracts_profile.cpp
  commands/tracts_stats.cpp
  commands/tracts_render.cpp
  commands/commands.cpp)
# Apart, since CLI11 is slow to compile and seldom changes.
set_source_files_properties(parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(tracta PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(tracta PRIVATE TRACTA_VERSION="${PROJECT_VERSION}")
target_link_libraries(tracta PRIVATE Tracta::tracta tracta_viewer CLI11::CLI11 nlohmann_json::nlohmann_json)
