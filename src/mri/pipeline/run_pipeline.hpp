// The steps of `run` for one scan: from the scanner to clean maps, fibres, named tracts and a verdict.
#pragma once

#include <functional>
#include <optional>

#include "mri/pipeline/clean_files.hpp"
#include "mri/pipeline/fod_files.hpp"
#include "mri/pipeline/map_files.hpp"
#include "mri/pipeline/quality_step.hpp"
#include "mri/pipeline/run_settings.hpp"
#include "mri/pipeline/series_join.hpp"
#include "tracta/kurtosis.hpp"

namespace tracta::mri {

struct RunResult {
  /// With the maps of `kDefaultMaps`, and without the scan's samples.
  FitStep fit;
  /// Where the scan was cleaned of it.
  std::optional<MotionRecord> motion;
  /// Where there was an atlas.
  std::optional<BundleStep> bundles;
  Verdict verdict;
  /// Of all the steps.
  Summary summary;
};

class RunPipeline {
 public:
  /// Claims the files in `folder`, so that a refusal comes before the work. `job` has outputs. It and the
  /// plan must outlive the pipeline. `sources` goes into run.json, for a later run to compare with its own.
  RunPipeline(const RunPlan& plan, Path folder, Job& job, const nlohmann::json& sources = {});

  /// `provenance` is asked last, so that the report holds every warning and time.
  RunResult run(SeriesPair series, const std::function<Provenance()>& provenance);

 private:
  std::optional<KurtosisResult> add_kurtosis(RunResult& result);
  std::optional<FodStep> add_fods(RunResult& result);

  const RunPlan& plan_;
  Path folder_;
  Job& job_;
  MapFiles map_files_;
  OutputFile& tracks_;
  VerdictFiles verdict_files_;
  std::optional<CleanFiles> clean_files_;
  std::optional<BundleFiles> bundle_files_;
};

}  // namespace tracta::mri
