// From a scan to its mask, a checked gradient table, its responses and its FODs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mri/fod/fit.hpp"
#include "mri/pipeline/fit_step.hpp"
#include "tracta/fod.hpp"

namespace tracta::mri {

struct FodSettings {
  /// Without its mask. The files below take the place of its responses and its directions.
  FodOptions options;
  std::vector<Path> response_files;
  std::optional<Path> directions_file;
  RegionSource mask{"auto"};
  TableCheck table_check = TableCheck::mend;
  SmallMask small_mask = SmallMask::refused;
};

/// Reads the files, and refuses what cannot be deconvolved with this table.
FodOptions load_fod_options(const GradientTable& table, const FodSettings& settings, Job& job);

struct FodJob {
  Scan scan;
  /// From `load_fod_options`.
  FodOptions options;
};

/// Refuses all that it can before it reads any sample.
FodJob load_fod_job(const ImageHeader& header, const GradientSource& gradients, const FodSettings& settings,
                    Job& job);

struct FodStep {
  /// With the table that was used.
  Scan scan;
  bool is_mended = false;
  /// As they are used: with the method, the responses, and the mask, which may lie on another grid or be
  /// null.
  FodOptions options;
  bool has_given_responses = false;
  /// As in FoundResponses.
  std::shared_ptr<const Mask> brain;
  /// For each row of a response.
  std::vector<double> b_values;
  /// Empty until `deconvolve`.
  FodResult fit;
  Summary summary;
};

/// All that comes before the deconvolution itself.
FodStep find_responses(FodJob input, const FodSettings& settings, Job& job);
/// The same for a scan that has its mask and its checked table.
FodStep find_responses(CheckedScan checked, FodOptions given, const FodSettings& settings, const Job& job);
void deconvolve(FodStep& step, const Job& job);

}  // namespace tracta::mri
