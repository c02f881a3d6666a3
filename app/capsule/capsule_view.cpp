#include <fmt/core.h>

#include "app/cli/viewer_options.hpp"
#include "app/commands.hpp"
#include "app/picture/video_input.hpp"
#include "base/core/result_folder.hpp"
#include "capsule/io/capsule_model.hpp"
#include "capsule/pipeline/exam_writer.hpp"
#include "viewer/capsule/routes.hpp"

namespace tracta::app {
namespace {

void run_capsule_view(Session& session) {
  const Arguments& arguments = session.arguments();
  const std::uint16_t port = port_of(arguments);
  const Path folder = arguments.text("DIR");
  const Path model_path = arguments.text("--model");
  if (restore_folder(folder)) {
    warn(session.execution(),
         fmt::format("{}: a job was killed while it replaced this result, so the earlier one is back.",
                     folder.string()));
  }
  const bool has_result = viewer::Review::exists_in(folder);
  if (!has_result && model_path.empty()) {
    throw file_error(folder, "it holds no result",
                     "Add --model to make one, or name a folder that segment wrote");
  }
  const picture::Video video = open_video(session);
  for (const std::string_view option : {"--model", "--fps", "--timestamps"}) {
    if (!has_result || !arguments.given(option)) continue;
    warn(session.execution(),
         fmt::format("{} is not used, since {} already holds a result.", option, folder.string()));
  }

  // What would fail is refused before the page opens. The session's outputs end with its summary, and these
  // outlive that.
  Outputs outputs(arguments.given("--force"));
  std::optional<capsule::ExamWriter> writer;
  viewer::Segmenter segmenter;
  if (!has_result) {
    outputs.set_command(session.recorded_command());
    for (const Path& input : {video.path(), model_path}) outputs.protect(input);
    if (arguments.given("--timestamps")) outputs.protect(arguments.text("--timestamps"));
    capsule::CapsuleModelFile file = capsule::read_capsule_model(model_path, session.execution());
    writer.emplace(outputs, folder, video, capsule::ExamJob{model_path.filename().string(), file.checksum});
    segmenter = [&, model = std::move(file.model)](const std::vector<std::string>& warnings,
                                                   const Execution& execution) mutable {
      const CapsuleClassifier classifier(std::move(model), execution);
      capsule::score_video(
          video, writer->frames(), classifier, [&](auto batch) { writer->add(batch); }, execution);
      writer->finish(warnings, execution);
      outputs.commit(execution);
      writer.reset();
    };
  }
  const auto server = viewer::listen_on_loopback(port);
  viewer::CapsuleService service(video, folder, session.warnings(), session.execution());
  if (has_result) service.open();
  announce(session, *server);
  if (!has_result) service.start(std::move(segmenter));
  server->serve(service.routes(), *session.execution().cancel);
  service.finish();
}

}  // namespace

Command capsule_view_command() {
  return {"capsule view", "Play an exam in the browser, and correct its barriers",
          "tracta capsule view exam.avi exam --model zones.model",
          Parameters{
              video_parameter(),
              {.name = "DIR",
               .help = "The folder of its result, into which corrections are saved",
               .required = true},
              {"--model", "MODEL", "Segment the video with this, where DIR holds no result yet"},
          } + viewer_parameters() +
              timing_parameters(),
          run_capsule_view};
}

}  // namespace tracta::app
