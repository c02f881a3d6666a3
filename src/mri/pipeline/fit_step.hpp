// From a scan to its mask, a checked gradient table and its maps.
#pragma once

#include <optional>

#include "mri/pipeline/inputs.hpp"
#include "mri/pipeline/scan_input.hpp"
#include "mri/tracking/gradient_check.hpp"
#include "tracta/dti.hpp"

namespace tracta::mri {

/// What a fit does about a table that may be flipped or swapped.
enum class TableCheck {
  skip,
  /// Where some map holds directions. It refuses a table that is wrong in a way that it cannot tell.
  mend,
  /// Ranks all variants, and changes nothing.
  rank,
};

struct FitSettings {
  /// Without its mask.
  FitOptions options;
  RegionSource mask{"auto"};
  TableCheck table_check = TableCheck::mend;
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

/// As `load_mask`, and finds the brain for "auto".
std::shared_ptr<const Mask> mask_for_scan(const Scan& scan, const RegionSource& mask, Job& job);

FitStep fit_scan(Scan scan, const FitSettings& settings, Job& job);

/// For a table that was checked already, within the mask of the options.
FitStep fit_in_mask(Scan scan, const FitOptions& options, const Job& job);

struct CheckedScan {
  /// With the table to use.
  Scan scan;
  /// It may lie on another grid or be null.
  std::shared_ptr<const Mask> mask;
  bool is_mended = false;
  /// Of the check alone.
  Summary summary;
};

/// What a model other than the tensor starts from: the mask, and a table that a tensor fit has checked.
CheckedScan check_scan(Scan scan, const RegionSource& mask, TableCheck table_check, Job& job);

/// Throws where the table as given is wrong, and the check cannot tell which is right.
void refuse_unmendable_table(const FitStep& step);

/// A sentence or two.
std::string describe(const GradientCheck& check);

}  // namespace tracta::mri
