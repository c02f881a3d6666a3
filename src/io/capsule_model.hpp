// Tracta's own file of a capsule model. docs/capsule-models.md gives its layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/failure.hpp"
#include "tracta/capsule.hpp"

namespace tracta {

inline constexpr std::uint32_t kCapsuleModelVersion = 1;
inline constexpr std::string_view kBinOrder = "64V+16S+H";
inline constexpr std::string_view kNormalisation = "MPEG-7 11 bits to 4";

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

/// By its first bytes. False for what is not a regular file.
bool is_capsule_model(const Path& path);

struct CapsuleModelFile {
  CapsuleModel model;
  /// The file's own CRC-32, which tells models of one name apart.
  std::uint32_t checksum = 0;
};

/// Warns of each zone that the model was trained without.
CapsuleModelFile read_capsule_model(const Path& path, const Execution& execution);

/// The bytes of the file.
std::string encode_capsule_model(const CapsuleModel& model);

}  // namespace tracta
