// From a scan to its mask, a checked gradient table and its maps.
#pragma once

#include <optional>

#include "mri/pipeline/inputs.hpp"
#include "mri/pipeline/scan_input.hpp"
#include "mri/tracking/gradient_check.hpp"
#include "tracta/dti.hpp"

namespace tracta::mri {

/// What a fit does about a table that may be flipped or swapped.
enum class TableCheck { skip, warn, mend, rank };

struct FitSettings {
  /// Without its mask.
  FitOptions options;
  RegionSource mask{"auto"};
  TableCheck table_check = TableCheck::skip;
};

struct FitStep {
  /// With the table that was used.
  Scan scan;
  /// As they were used, with the mask, which may lie on another grid or be null.
  FitOptions options;
  FitResult fit;
  /// Of the table as it was given.
  std::optional<GradientCheck> check;
  bool is_mended = false;
  Summary summary;
};

FitStep fit_scan(Scan scan, const FitSettings& settings, Job& job);

/// A sentence or two.
std::string describe(const GradientCheck& check);

}  // namespace tracta::mri
