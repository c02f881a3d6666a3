#include "app/barriers.hpp"
#include "app/commands/commands.hpp"
#include "core/text.hpp"
#include "report/exam.hpp"

namespace tracta::app {
namespace {

bool names_json_file(const Path& output) {
  std::error_code missing;
  return lower_case(output.extension().string()) == ".json" || is_other(status(output, missing));
}

void run_capsule_barriers(Session& session) {
  const Arguments& arguments = session.arguments();
  const BarrierOptions options = barrier_options_of(arguments);
  const std::vector<Path> paths(arguments.texts("LABELS").begin(), arguments.texts("LABELS").end());
  for (const Path& path : paths) {
    session.outputs().protect(path);
    session.outputs().protect(path / report::kFramesFile);
  }
  const Path output = arguments.text("-o");
  const bool writes_folder = arguments.given("-o") && !names_json_file(output);
  if (arguments.given("--video") && !writes_folder)
    throw UsageError("--video is for the report. Add -o DIR.");
  std::optional<report::ExamFiles> folder;
  if (writes_folder) folder.emplace(session.outputs(), output);
  OutputFile* const file =
      arguments.given("-o") && !writes_folder ? &session.outputs().create(output) : nullptr;

  const report::Exam exam =
      session.timed("read", [&] { return report::read_exam(paths, session.execution()); });
  const Segments segments =
      session.timed("barriers", [&] { return find_barriers(exam.table.zones, exam.table.times, options); });
  tell_of_segments(session, segments);
  if (folder) {
    std::optional<Video> video;
    if (arguments.given("--video")) {
      video.emplace(arguments.text("--video"), FrameTiming{}, session.execution());
      report::check_exam_is_of(*video, exam, segments, paths.front());
    }
    session.timed("write", [&] { folder->write(exam, segments, video ? &*video : nullptr); });
  } else if (file != nullptr) {
    file->write(segments_json(segments));
  } else if (!arguments.given("--json")) {
    // The summary for programs holds all of it.
    print(segments_json(segments));
  }
}

}  // namespace

Command capsule_barriers_command() {
  return {
      "capsule barriers", "Find the barriers from each frame's zone or scores, or join shards",
      "tracta capsule barriers shard*/frames.csv -o exam",
      Parameters{
          {.name = "LABELS",
           .help = "Files of one zone a line, CSVs with the columns d1 to d4, or the folders of shards",
           .required = true,
           .repeats = true},
          {"-o", "PATH", "A .json file, or a folder for all that segment writes (default: standard output)"},
          {"--video", "VIDEO", "Put this video's frames around the barriers into the folder's report"},
      } + barrier_parameters(),
      run_capsule_barriers};
}

}  // namespace tracta::app
