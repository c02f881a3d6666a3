// Tracta's own file of a capsule model. docs/capsule-models.md gives its layout.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/failure.hpp"
#include "tracta/capsule.hpp"

namespace tracta {

CapsuleModel read_capsule_model(const Path& path);

/// The bytes of the file.
std::string encode_capsule_model(const CapsuleModel& model);

}  // namespace tracta
