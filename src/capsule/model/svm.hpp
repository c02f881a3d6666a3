// What makes a capsule model usable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "tracta/capsule.hpp"

namespace tracta::capsule {

/// For each zone.
inline constexpr std::size_t kMaxSvmVectors = 2'000'000;
inline constexpr std::size_t kMaxSvmEntries = 100'000'000;
inline constexpr std::uint32_t kMaxSvmDegree = 16;

/// The feature that level 1 becomes.
inline double feature_unit(FeatureScale scale) { return scale == FeatureScale::unit ? 1.0 / 15 : 1.0; }

/// Why it cannot be scored with, as a clause. Without a fault every descriptor's score is a finite float.
std::optional<std::string> svm_fault(const Svm& svm, FeatureScale scale);

/// Throws UsageError where a zone has such a fault.
void check_capsule_model(const CapsuleModel& model);

}  // namespace tracta::capsule
