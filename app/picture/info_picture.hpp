// What `tracta info` tells of flat pictures and of videos.
#pragma once

#include "app/cli/info_table.hpp"

namespace tracta::app {

extern const FileKind kVideoKind;
extern const FileKind kPictureKind;

}  // namespace tracta::app
