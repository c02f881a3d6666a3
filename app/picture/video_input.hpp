// What the commands that read a video share.
#pragma once

#include "app/cli/session.hpp"
#include "picture/video/video.hpp"

namespace tracta::app {

/// The argument VIDEO.
Parameter video_parameter();

/// The options --fps and --timestamps.
Parameters timing_parameters();

/// What those options say. Keeps the outputs off the file of timestamps.
picture::FrameTiming timing_of(Session& session);

/// Opens VIDEO with `timing_of(session)`, and keeps the outputs off it.
picture::Video open_video(Session& session);

}  // namespace tracta::app
