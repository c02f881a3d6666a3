// What `tracta info` tells of capsule models and of the manifests that train them.
#pragma once

#include "app/cli/info_table.hpp"

namespace tracta::app {

extern const FileKind kCapsuleModelKind;
extern const FileKind kSvmModelKind;
extern const FileKind kManifestKind;

}  // namespace tracta::app
