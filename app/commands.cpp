#include "app/commands.hpp"

namespace tracta::app {

std::vector<CommandGroup> command_groups() {
  return {
      {"atlas", "Fetch the atlas by which tracts are named"},
      {"dti", "Tensor maps and fibres from a diffusion scan"},
      {"dwi", "Convert and clean a diffusion scan, resolve its crossing fibres, and name its tracts"},
      {"tracts", "Convert, select, weigh, measure and draw fibres"},
      {"capsule", "Split capsule endoscopy videos by organ"},
      {"dna", "Index a genome, and find every hit of reads in it"},
  };
}

std::vector<Command> all_commands() {
  // One a line, in the order of the help.
  // clang-format off
  return {
      run_command(),
      cohort_command(),
      atlas_install_command(),
      demo_command(),
      info_command(),
      dwi_convert_command(),
      dwi_clean_command(),
      dwi_fod_command(),
      dwi_track_command(),
      dwi_kurtosis_command(),
      dwi_bundles_command(),
      register_command(),
      warp_command(),
      dti_run_command(),
      dti_fit_command(),
      dti_track_command(),
      dti_check_command(),
      dti_stats_command(),
      dti_view_command(),
      flow_command(),
      tracts_convert_command(),
      tracts_filter_command(),
      tracts_merge_command(),
      tracts_density_command(),
      tracts_stats_command(),
      tracts_profile_command(),
      tracts_weigh_command(),
      tracts_connectome_command(),
      tracts_render_command(),
      hist_command(),
      capsule_segment_command(),
      capsule_view_command(),
      capsule_barriers_command(),
      capsule_features_command(),
      capsule_train_command(),
      capsule_import_command(),
      capsule_evaluate_command(),
      dna_index_command(),
      dna_search_command(),
      table_command(),
      devices_command(),
      selftest_command(),
      bench_command(),
      manual_command(),
  };
  // clang-format on
}

}  // namespace tracta::app
