// What each step of `dti run` adds to the report. The arguments must outlive the section, and `scale`
// is the `brain_scale`.
#pragma once

#include <optional>
#include <string>

#include "mri/dti/volume_residuals.hpp"
#include "mri/report/scan_report.hpp"
#include "mri/tracking/gradient_check.hpp"
#include "tracta/dti.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {

/// The first few thousand fibres of a stream. Where seeds are random, so is this sample.
class FibreSample {
 public:
  void add(const FibreBatch& batch);
  const FibreBatch& fibres() const { return fibres_; }

 private:
  FibreBatch fibres_;
};

/// Its grid and its shells, in a sentence or two.
std::string describe_scan(const Dwi& dwi);

/// `check` is of the table as it was given, and is empty where that was not checked.
Section gradients_section(const std::optional<GradientCheck>& check);
/// `mask` is on the scan's grid, and `fit` has the maps `fa` and `rgb`.
Section maps_section(const Dwi& dwi, const Mask& mask, const FitResult& fit, Check of_mask);
Section fibres_section(const TrackSummary& tracking, const FibreBatch& sample, double scale);
/// Both fits have the maps `fa` and `md`, and used volumes up to `b`. The second is of the whole brain.
Section tissue_section(const FitResult& fit, const FitResult& of_brain, double b, double scale);
Section volumes_section(const Dwi& dwi, const ScanResiduals& residuals);

}  // namespace tracta::mri
