#pragma once

#include "base/core/option_table.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {

/// All but the regions, the seed points and the shard.
OptionTable<TrackOptions> track_option_table();
/// All but `both_ways`.
OptionTable<FlowOptions> flow_option_table();

/// With a number for each length that was left to the data.
TrackOptions with_lengths(TrackOptions options, const Grid& field);

/// Throws UsageError for options that are wrong whatever the data.
void check_track_options(const TrackOptions& options);

}  // namespace tracta::mri
