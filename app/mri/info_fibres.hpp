// What `tracta info` tells of a file of fibres.
#pragma once

#include "app/cli/info_table.hpp"

namespace tracta::app {

void describe_fibres(Session& session, InfoTable& info, const Path& path);

}  // namespace tracta::app
