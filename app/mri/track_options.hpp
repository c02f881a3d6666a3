// The tracker's options and its fibre file, for every command that tracks.
#pragma once

#include "app/cli/session.hpp"
#include "app/mri/tensor_input.hpp"
#include "tracta/tracking.hpp"

namespace tracta::app {

Parameter integrator_parameter();

/// Seeds, regions, steps and stopping rules.
Parameters tracking_parameters();
TrackOptions load_track_options(Session& session);

/// Tracks into `file`, shows each batch to `observer` if there is one, and adds to the summary.
/// Refuses seeds that all miss the mask.
TrackSummary track_into(Session& session, const TensorInput& input, const TrackOptions& options,
                        OutputFile& file, const FibreSink& observer = {});

}  // namespace tracta::app
