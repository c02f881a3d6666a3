// The tracker's options, for every command that tracks.
#pragma once

#include "app/cli/session.hpp"
#include "mri/pipeline/scan_pipeline.hpp"

namespace tracta::app {

/// Seeds, regions, steps and stopping rules.
Parameters tracking_parameters();
mri::TrackSettings track_settings(const Arguments& arguments);

/// Those of the fit, the maps and the tracker together, for `dti run` and `demo`.
Parameters scan_pipeline_parameters();
mri::ScanSettings scan_settings(const Arguments& arguments);
/// For the report.
mri::Provenance provenance_of(const Session& session);

}  // namespace tracta::app
