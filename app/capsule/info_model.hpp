#pragma once

#include "app/cli/info_table.hpp"

namespace tracta::app {

/// Whether it is a Tracta, LIBSVM or SVMlight model, or a manifest.
bool is_capsule_file(const Path& path);

/// For `tracta info`.
void describe_capsule_file(Session& session, InfoTable& info, const Path& path);

}  // namespace tracta::app
