// From a scan to its mask, gradient check, maps, fibres and report: the body of `dti run` and `demo`.
#pragma once

#include "app/cli/session.hpp"
#include "app/mri/fit_options.hpp"
#include "mri/volume_io/gradient_files.hpp"
#include "tracta/tracking.hpp"

namespace tracta::app {

/// The options of the fit, the maps and the tracker.
Parameters study_parameters();

class ScanPipeline {
 public:
  /// Reads the options and claims the outputs, so that a mistake in either is refused before the work.
  ScanPipeline(Session& session, const Path& folder);

  /// `scan` names the scan in messages. The result holds `fa`, `v1` and `tensor` beside the maps asked for.
  FitResult run(Dwi dwi, mri::GradientTable table, const Path& scan, const FibreSink& observer = {});

 private:
  void write_fixed_table(const mri::GradientTable& table, const Grid& grid);

  Session& session_;
  Path folder_;
  FitOptions fit_options_;
  TrackOptions track_options_;
  MapFiles map_files_;
  OutputFile& tracks_;
  OutputFile& report_;
};

}  // namespace tracta::app
