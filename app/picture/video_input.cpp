#include "app/picture/video_input.hpp"

namespace tracta::app {

Parameter video_parameter() {
  return {.name = "VIDEO", .help = "A video file, or a folder of frames", .required = true};
}

Parameters timing_parameters() {
  return {
      {"--fps", "X", "Frames a second, in place of the input's own times"},
      {"--timestamps", "FILE", "A file of each frame's time in seconds, a frame a line"},
  };
}

picture::FrameTiming timing_of(Session& session) {
  const Arguments& arguments = session.arguments();
  if (arguments.given("--fps") && arguments.given("--timestamps"))
    throw UsageError("--fps and --timestamps both give the frames' times. Leave one out.");
  picture::FrameTiming timing;
  if (arguments.given("--fps")) timing.frames_per_second = arguments.number("--fps", kPositive);
  if (arguments.given("--timestamps")) {
    timing.timestamps = arguments.text("--timestamps");
    session.outputs().protect(*timing.timestamps);
  }
  return timing;
}

picture::Video open_video(Session& session) {
  const Path path = session.arguments().text("VIDEO");
  const picture::FrameTiming timing = timing_of(session);
  session.outputs().protect(path);
  return session.timed("open", [&] { return picture::Video(path, timing, session.execution()); });
}

}  // namespace tracta::app
