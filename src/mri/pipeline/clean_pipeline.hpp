// The steps of `dwi clean`: from a scan as it left the scanner to a corrected one, with a verdict.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "mri/pipeline/cleaning.hpp"
#include "mri/pipeline/quality_step.hpp"
#include "mri/pipeline/scan_files.hpp"

namespace tracta::mri {

struct CleanResult {
  Cleaned cleaned;
  /// Unless the steps were named one by one.
  std::optional<Verdict> verdict;
  Summary summary;
};

/// The text of motion.csv.
std::string motion_table(const MotionRecord& record, std::span<const Gradient> gradients);

class CleanPipeline {
 public:
  /// Claims the files in `folder`, so that a refusal comes before the work. Without a folder nothing is
  /// written. `suffix` is one of `image_suffixes`. `job` has outputs, and must outlive it.
  CleanPipeline(CleanSettings settings, std::optional<Path> folder, std::string suffix, Job& job);

  /// Both scans have their acquisition. `provenance` is asked last.
  CleanResult run(Scan scan, std::optional<Scan> reversed, const std::function<Provenance()>& provenance);

 private:
  Summary write(const Cleaned& cleaned);

  CleanSettings settings_;
  std::optional<Path> folder_;
  std::string suffix_;
  Job& job_;
  std::optional<ScanFiles> scan_files_;
  std::optional<VerdictFiles> verdict_files_;
};

}  // namespace tracta::mri
