// The tracker's options, for every command that tracks.
#pragma once

#include <functional>

#include "app/cli/session.hpp"
#include "mri/pipeline/scan_pipeline.hpp"

namespace tracta::app {

/// Seeds, regions, steps and stopping rules.
Parameters tracking_parameters();
mri::TrackSettings track_settings(const Arguments& arguments);
/// The same for FODs, with the algorithm.
Parameters fod_tracking_parameters();
mri::TrackSettings fod_track_settings(const Arguments& arguments);

Parameter fibre_output_parameter();
using TrackerMaker = std::function<mri::FibreTracker(const mri::ImageHeader& input, mri::Job& job)>;
/// All the work of a command that tracks from INPUT to -o.
void track_to_file(Session& session, const std::function<mri::TrackSettings(const Arguments&)>& settings,
                   const TrackerMaker& make_tracker);

/// Those of the fit, the maps and the tracker together, for `dti run` and `demo`.
Parameters scan_pipeline_parameters();
mri::ScanSettings scan_settings(const Arguments& arguments);
/// For the report.
mri::Provenance provenance_of(const Session& session);

}  // namespace tracta::app
