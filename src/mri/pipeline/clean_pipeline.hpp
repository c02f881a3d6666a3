// The steps of `dwi clean`: from a scan as it left the scanner to a corrected one, with a verdict.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "mri/pipeline/clean_files.hpp"
#include "mri/pipeline/quality_step.hpp"

namespace tracta::mri {

struct CleanResult {
  Cleaned cleaned;
  /// Unless the steps were named one by one.
  std::optional<Verdict> verdict;
  Summary summary;
};

class CleanPipeline {
 public:
  /// Claims the files in `folder`, so that a refusal comes before the work. Without a folder nothing is
  /// written. `suffix` is one of `image_suffixes`. `job` has outputs, and must outlive it.
  CleanPipeline(CleanSettings settings, const std::optional<Path>& folder, std::string suffix, Job& job);

  /// Both scans have their acquisition. `provenance` is asked last.
  CleanResult run(Scan scan, std::optional<Scan> reversed, const std::function<Provenance()>& provenance);

 private:
  CleanSettings settings_;
  Job& job_;
  std::optional<CleanFiles> files_;
  std::optional<VerdictFiles> verdict_files_;
};

}  // namespace tracta::mri
