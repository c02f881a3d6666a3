// Runs the steps of cleaning that a scan allows, in their order, on one copy of it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "mri/pipeline/polarities.hpp"
#include "mri/preprocess/survey.hpp"
#include "mri/report/cleaning_section.hpp"

namespace tracta::mri {

/// The cost of denoising a voxel grows with their square. docs/cleaning.md states it.
inline constexpr std::size_t kMostCleanedVolumes = 2048;

void refuse_too_many_volumes(const Scan& scan, const std::optional<Scan>& reversed);

struct Cleaned {
  /// float32, with the gradients turned, and with the volumes of a whole reversed series after its own.
  Scan scan;
  PerStep<StepOutcome> steps;
  /// Of the steps that ran. The noise is of the scan's own volumes as they came.
  std::optional<Image> noise, field_hz, bias;
  std::optional<MotionRecord> motion;
  /// Of the cleaned scan, where some step needed it.
  std::shared_ptr<const Mask> mask;
  std::optional<PairAgreement> agreement;
  /// For the report, unless the steps were named one by one.
  std::vector<StepChange> changes;
};

/// Whether its sidecar says that Tracta has done that step to it.
bool has_had(const Scan& scan, CleanStep step);

/// `brain` is on the scan's grid, and may be null where only denoising and unringing are asked for. The
/// samples of both scans are let go as soon as they are copied.
Cleaned run_cleaning(Scan scan, Polarities polarities, const CleanSettings& settings,
                     std::shared_ptr<const Mask> brain, Job& job);

}  // namespace tracta::mri
