// Says whether a scan is usable: the checks that every pipeline shares, the report and quality.json.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mri/pipeline/fit_step.hpp"
#include "mri/report/motion_section.hpp"
#include "mri/report/scan_sections.hpp"

namespace tracta::mri {

/// What a pipeline has measured already. The rest is measured on the fitted scan.
struct KnownDamage {
  /// Of motion that was corrected.
  const MotionRecord* motion = nullptr;
  /// Of the scan as it came.
  std::optional<Check> noise;
};

class QualityChecks {
 public:
  /// `step` has the maps `fa`, `md` and `rgb`. The arguments must outlive it.
  QualityChecks(const FitStep& step, bool has_automatic_mask, const KnownDamage& known, const Job& job);
  QualityChecks(const QualityChecks&) = delete;
  QualityChecks& operator=(const QualityChecks&) = delete;

  /// The `brain_scale`.
  double scale() const { return scale_; }
  const Dwi& dwi() const { return dwi_; }
  const ScanResiduals& residuals() const { return residuals_; }

  /// Each refers to this object.
  Section gradients, maps, tissue, volumes, motion;

 private:
  Dwi dwi_;
  Mask mask_;
  double scale_;
  ScanResiduals residuals_;
  MotionRecord surveyed_;
};

struct Verdict {
  std::string report_html;
  std::string quality_json;
  /// Such as "Usable. No check found a fault."
  std::string words;
  Summary summary;
};

/// `provenance` is asked last, so that the report holds every warning and time. The job has outputs.
Verdict give_verdict(const std::string& title, const QualityChecks& checks, std::span<const Section> sections,
                     std::string_view devices, const std::function<Provenance()>& provenance, const Job& job);

/// report.html and quality.json.
class VerdictFiles {
 public:
  VerdictFiles(Outputs& outputs, const Path& folder);

  Summary write(const Verdict& verdict) const;

 private:
  OutputFile& report_;
  OutputFile& quality_;
};

}  // namespace tracta::mri
