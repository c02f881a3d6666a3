#include <fmt/format.h>

#include "app/capsule/capsule_models.hpp"
#include "app/cli/shard_option.hpp"
#include "app/cli/tables.hpp"
#include "app/commands.hpp"
#include "app/picture/video_input.hpp"
#include "base/core/progress.hpp"

namespace tracta::app {
namespace {

std::string feature_rows(std::span<const capsule::FrameResult> results) {
  std::string text;
  for (const capsule::FrameResult& result : results) {
    text += std::to_string(result.frame);
    for (const std::uint8_t level : result.descriptor) {
      text += ',';
      if (!result.is_decoded) continue;
      if (level >= 10) text += '1';
      text += static_cast<char>('0' + level % 10);
    }
    text += '\n';
  }
  return text;
}

void run_capsule_features(Session& session) {
  const Shard shard = shard_of(session.arguments());
  const picture::Video video = open_video(session);
  for (const std::string_view option : {"--fps", "--timestamps"}) {
    if (session.arguments().given(option))
      warn(session.execution(), fmt::format("{} is not used, since the table has no times.", option));
  }
  OutputFile* const file = create_table_file(session);
  const auto write = [&](std::string_view text) { file != nullptr ? file->write(text) : print(text); };

  std::string header = "frame";
  for (std::size_t bin = 0; bin < Descriptor().size(); ++bin) header += fmt::format(",b{}", bin);
  write(header + "\n");
  const capsule::VideoSummary summary = session.timed("describe", [&] {
    return capsule::describe_video(
        video, share_of(shard, video.frames()), [&](auto results) { write(feature_rows(results)); },
        session.execution());
  });
  tell_of_frames(session, "Described", summary);
  if (file != nullptr) session.say(fmt::format("Wrote {}.", file->destination().string()));
}

}  // namespace

Command capsule_features_command() {
  Parameters timing = timing_parameters();
  for (Parameter& option : timing) option.help = "Has no effect here, since the table has no times";
  return {"capsule features", "Write each frame's colour descriptor, 256 levels from 0 to 15",
          "tracta capsule features exam.avi -o features.csv",
          Parameters{video_parameter(), table_parameter(), shard_parameter("frames")} + timing,
          run_capsule_features};
}

}  // namespace tracta::app
