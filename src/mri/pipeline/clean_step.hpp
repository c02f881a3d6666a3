// From a scan as it left the scanner to a corrected one, with what a report needs to know of it.
#pragma once

#include <optional>

#include "mri/pipeline/cleaning.hpp"
#include "mri/pipeline/quality_step.hpp"

namespace tracta::mri {

/// What is learnt from a scan before it is changed.
struct FirstLook {
  /// On its grid.
  std::shared_ptr<const Mask> brain;
  std::optional<GradientCheck> check;
  std::optional<Check> noise;
  /// Direction colour, for the report.
  Backdrop colours;
  Summary summary;
};

struct CleanedScan {
  /// These refer to this object and to `fit`, which is of the cleaned scan and has the map `rgb`.
  KnownDamage damage() const { return {cleaned.motion ? &*cleaned.motion : nullptr, look.noise}; }
  Section section(const FitResult& fit) const;

  Cleaned cleaned;
  FirstLook look;
  Summary summary;
};

/// Both scans have their acquisition.
CleanedScan clean_scan(Scan scan, std::optional<Scan> reversed, const CleanSettings& settings, Job& job);

}  // namespace tracta::mri
