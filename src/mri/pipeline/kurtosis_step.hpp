// From a scan to its mask, a checked gradient table, its kurtosis maps and their files.
#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "mri/pipeline/fit_step.hpp"
#include "mri/pipeline/model_files.hpp"
#include "tracta/kurtosis.hpp"

namespace tracta::mri {

/// By the names of their files.
inline constexpr std::array<std::pair<std::string_view, Image KurtosisResult::*>, 8> kKurtosisMaps{{
    {"mk", &KurtosisResult::mk},
    {"ak", &KurtosisResult::ak},
    {"rk", &KurtosisResult::rk},
    {"kfa", &KurtosisResult::kfa},
    {"fa", &KurtosisResult::fa},
    {"md", &KurtosisResult::md},
    {"tensor", &KurtosisResult::tensor},
    {"kurtosis", &KurtosisResult::kurtosis},
}};

struct KurtosisSettings {
  /// Without its mask.
  KurtosisOptions options;
  RegionSource mask{"auto"};
  TableCheck table_check = TableCheck::mend;
};

struct KurtosisStep {
  /// With the table that was used, and without its samples.
  Scan scan;
  KurtosisResult fit;
  bool is_mended = false;
  Summary summary;
};

/// Refuses a table that cannot determine kurtosis before it reads any sample.
KurtosisStep fit_kurtosis_scan(const ImageHeader& header, const GradientSource& gradients,
                               const KurtosisSettings& settings, Job& job);

/// Whether the shells determine it, and reach high enough to measure it well.
bool allows_kurtosis(std::span<const Gradient> gradients);
/// `max_b` is as in KurtosisOptions.
KurtosisStep fit_kurtosis_scan(CheckedScan checked, double max_b, const Job& job);

class KurtosisFiles {
 public:
  /// Make it before the long work, so that a refusal comes at once. `suffix` is one of `image_suffixes`.
  KurtosisFiles(Outputs& outputs, const Path& folder, const std::string& suffix);

  /// With the gradient table too, where that was mended.
  Summary write(const KurtosisStep& step, const Job& job);

 private:
  ModelFiles files_;
  Path folder_;
};

}  // namespace tracta::mri
