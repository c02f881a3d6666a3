// The page that tells whether a diffusion scan, and what was made of it, can be used.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/plot/html.hpp"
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

struct ScanStudy {
  const Dwi& dwi;
  const FitOptions& fit_options;
  /// With the maps fa, md and rgb.
  const FitResult& fit;
  /// Of the table as it was given.
  const GradientCheck& gradient_check;
  bool gradients_fixed;
  const TrackSummary& tracking;
  const FibreSample& sample;
};

/// The checks and the pictures, which take all the time.
struct ScanReview {
  std::string description;
  std::vector<plot::Finding> findings;
  std::vector<std::size_t> outlier_volumes;
  std::string figures_html;
};

ScanReview review_scan(const ScanStudy& study, const Execution& execution);

/// How the results were made, in plain text.
struct Provenance {
  std::string scan_name;
  std::string command;
  std::string version;
  std::string device;
  std::vector<std::pair<std::string, double>> stage_seconds;
  std::vector<std::string> warnings;
};

std::string scan_report_html(const ScanReview& review, const Provenance& provenance);

}  // namespace tracta::mri
