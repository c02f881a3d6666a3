// What a user asks of `run`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mri/pipeline/bundle_step.hpp"
#include "mri/pipeline/clean_settings.hpp"

namespace tracta::mri {

inline constexpr std::uint64_t kRunSeeds = 200'000;
inline constexpr std::uint64_t kMostRunSeeds = 1'000'000'000;

struct RunSettings {
  /// Leaves out steps of cleaning, or any of clean, bundles, connectome and cohort. The list has names in any
  /// letter case, between commas or blanks.
  void skip(std::string_view list);

  bool undistorts() const { return cleans && clean.steps.is_wanted.of(CleanStep::distortion); }

  CleanSettings clean;
  bool cleans = true;
  bool finds_bundles = true;
  bool connects = true;
  bool joins_cohort = true;
  std::uint64_t seeds = kRunSeeds;
  /// Of the tensors, as in FitOptions.
  double max_b = 0;
  /// Without one, the default atlas is taken if it is there.
  std::optional<Path> atlas;
  std::vector<std::string> bundles;
};

/// The settings with their atlas. Any number of scans may share one, on any threads.
struct RunPlan {
  /// Call it before the long work, so that a faulty atlas is refused at once.
  RunPlan(RunSettings chosen, Job& job);

  /// All that shapes a scan's results, beside its files.
  nlohmann::json description() const;
  /// The command that adds an atlas, where one is wanted and there is none.
  Summary advice() const;

  RunSettings settings;
  std::optional<BundlePlan> bundles;
};

}  // namespace tracta::mri
