#include <fmt/core.h>

#include "app/capsule/barrier_options.hpp"
#include "app/capsule/capsule_models.hpp"
#include "app/cli/shard_option.hpp"
#include "app/commands.hpp"
#include "app/picture/video_input.hpp"
#include "capsule/pipeline/exam_folder.hpp"
#include "capsule/pipeline/exam_writer.hpp"

namespace tracta::app {
namespace {

void run_capsule_segment(Session& session) {
  const Arguments& arguments = session.arguments();
  const Execution& execution = session.execution();
  const Path model = arguments.text("--model");
  const Path folder = arguments.text("-o");
  const Shard shard = shard_of(arguments);
  const BarrierOptions options = barrier_options_of(arguments);
  const picture::Video video = open_video(session);
  capsule::CapsuleModelFile file = load_model(session);
  capsule::ExamWriter writer(session.outputs(), folder, video,
                             {model.filename().string(), file.checksum, shard, options});

  const CapsuleClassifier classifier = classifier_of(session, std::move(file.model));
  const capsule::VideoSummary summary = session.timed("score", [&] {
    return capsule::score_video(
        video, writer.frames(), classifier, [&](auto results) { writer.add(results); }, execution);
  });
  const std::optional<Segments> segments =
      session.timed("report", [&] { return writer.finish(session.warnings(), execution); });
  tell_of_frames(session, "Scored", summary);
  if (segments) {
    capsule::keep_hand_work(folder, options, session.outputs(), execution);
    tell_of_segments(session, writer.exam(), *segments);
  }
  session.say(segments ? fmt::format("Open {}.", (folder / capsule::kReportFile).string())
                       : fmt::format("Wrote {}. `tracta capsule barriers` joins the shards.",
                                     (folder / capsule::kFramesFile).string()));
}

}  // namespace

Command capsule_segment_command() {
  return {
      "capsule segment", "Split an exam by organ, and write its scores, transit times and report",
      "tracta capsule segment exam.avi --model zones.model -o exam",
      Parameters{video_parameter(),
                 {.name = "--model", .value = "MODEL", .help = "From `train` or `import`", .required = true},
                 {.name = "-o", .value = "DIR", .help = "The folder for the results", .required = true}} +
          barrier_parameters() + timing_parameters() + Parameters{shard_parameter("frames")},
      run_capsule_segment};
}

}  // namespace tracta::app
