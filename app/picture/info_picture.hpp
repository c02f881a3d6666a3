// What `tracta info` tells of flat pictures and of videos.
#pragma once

#include "app/cli/info_table.hpp"

namespace tracta::app {

/// False, with no fact added, for a file of another kind.
bool describe_picture_or_video(Session& session, InfoTable& info, const Path& path);

}  // namespace tracta::app
