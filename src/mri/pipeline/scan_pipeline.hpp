// The steps of `dti run`: from a scan to its mask, gradient check, maps, fibres and report.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "mri/pipeline/map_files.hpp"
#include "mri/pipeline/quality_step.hpp"
#include "mri/pipeline/track_step.hpp"

namespace tracta::mri {

struct ScanSettings {
  FitSettings fit;
  TrackSettings track;
  MapChoice maps;
  MapFormat format;
};

struct ScanResult {
  /// It holds `fa`, `md`, `rgb`, `v1` and `tensor` beside the maps that were asked for.
  FitStep fit;
  TrackStep track;
  Verdict verdict;
  /// Of all the steps.
  Summary summary;
};

class ScanPipeline {
 public:
  /// Loads the regions and claims the files in `folder`, so that a mistake in either is refused before the
  /// work. Without a folder nothing is written. `job` has outputs, and must outlive it.
  ScanPipeline(ScanSettings settings, const std::optional<Path>& folder, Job& job);

  /// `provenance` is asked last, so that the report holds every warning and time. `observer` sees the fibres.
  ScanResult run(Scan scan, const std::function<Provenance()>& provenance, const FibreSink& observer = {});

 private:
  void add_report(ScanResult& result, const FibreSample& sample,
                  const std::function<Provenance()>& provenance);

  Job& job_;
  FitSettings fit_;
  TrackPlan plan_;
  std::optional<MapFiles> map_files_;
  OutputFile* tracks_ = nullptr;
  std::optional<VerdictFiles> verdict_files_;
};

}  // namespace tracta::mri
