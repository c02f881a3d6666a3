#pragma once

#include "base/core/option_table.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {

/// Those of tensors and those of FODs, without the regions, the seed points and the shard.
OptionTable<TrackOptions> track_option_table();
OptionTable<FodTrackOptions> fod_track_option_table();
/// All but `both_ways`.
OptionTable<FlowOptions> flow_option_table();

/// With a number for each length, and for the angle, that was left to the data or the algorithm.
TrackOptions with_lengths(TrackOptions options, const Grid& field, const Mask* mask);

/// Throws UsageError for options that are wrong whatever the data.
void check_track_options(const TrackOptions& options);

}  // namespace tracta::mri
