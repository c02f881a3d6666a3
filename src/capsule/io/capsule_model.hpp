// Tracta's own file of a capsule model. docs/capsule-models.md gives its layout.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/core/failure.hpp"
#include "tracta/capsule.hpp"

namespace tracta::capsule {

inline constexpr std::uint32_t kCapsuleModelVersion = 1;
inline constexpr std::string_view kBinOrder = "64V+16S+H";
inline constexpr std::string_view kNormalisation = "MPEG-7 11 bits to 4";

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

}  // namespace tracta::capsule
