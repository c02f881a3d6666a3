// Every command. Each is defined in the file of its name.
#pragma once

#include <vector>

#include "app/cli/command.hpp"

namespace tracta::app {

std::vector<CommandGroup> command_groups();
std::vector<Command> all_commands();

Command atlas_install_command();
Command bench_command();
Command capsule_barriers_command();
Command capsule_evaluate_command();
Command capsule_features_command();
Command capsule_import_command();
Command capsule_segment_command();
Command capsule_train_command();
Command capsule_view_command();
Command cohort_command();
Command demo_command();
Command devices_command();
Command dna_index_command();
Command dna_search_command();
Command dti_check_command();
Command dti_fit_command();
Command dti_run_command();
Command dti_stats_command();
Command dti_track_command();
Command dti_view_command();
Command dwi_bundles_command();
Command dwi_convert_command();
Command dwi_clean_command();
Command dwi_fod_command();
Command dwi_kurtosis_command();
Command dwi_track_command();
Command flow_command();
Command hist_command();
Command info_command();
Command manual_command();
Command register_command();
Command run_command();
Command selftest_command();
Command table_command();
Command tracts_connectome_command();
Command tracts_convert_command();
Command tracts_density_command();
Command tracts_filter_command();
Command tracts_merge_command();
Command tracts_profile_command();
Command tracts_stats_command();
Command tracts_render_command();
Command tracts_weigh_command();
Command warp_command();

}  // namespace tracta::app
