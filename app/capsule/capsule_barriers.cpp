#include <fmt/core.h>

#include "app/capsule/barrier_options.hpp"
#include "app/commands.hpp"
#include "app/picture/video_input.hpp"
#include "base/core/text.hpp"
#include "capsule/barriers/barriers.hpp"
#include "capsule/io/exam.hpp"
#include "capsule/pipeline/exam_folder.hpp"
#include "capsule/pipeline/exam_writer.hpp"

namespace tracta::app {
namespace {

/// Whether -o names a file rather than a folder. Refuses a name that is good for neither.
bool names_json_file(const Path& output) {
  if (is_stream(output)) return true;
  std::error_code missing;
  const std::string extension = lower_case(output.extension().string());
  if (std::ranges::count(std::array{".csv", ".tsv", ".txt", ".html"}, extension) > 0 &&
      !is_directory(output, missing)) {
    throw UsageError(
        fmt::format("-o takes a .json file or a folder, not {}. A folder gets frames.csv and report.html.",
                    output.string()));
  }
  if ((output.filename() == capsule::kSegmentsFile || output.filename() == capsule::kSourceFile) &&
      exists(output.parent_path() / capsule::kSourceFile, missing)) {
    throw file_error(
        output, "it would no longer fit the other files of its result",
        "Write a whole new result with -o NEW_DIR, or correct this one with `tracta capsule view`");
  }
  return extension == ".json";
}

/// Where the one input is a result's folder, adds what was saved there for the zones that `options` leave
/// out.
BarrierOptions with_saved_options(Session& session, std::span<const Path> paths, const capsule::Exam& exam,
                                  BarrierOptions options) {
  const Path file = paths.front() / capsule::kSegmentsFile;
  if (std::error_code missing; paths.size() > 1 || !exists(file, missing)) return options;
  capsule::check_barrier_options(options, exam.table.size());
  const BarrierOptions given = options;
  const BarrierOptions saved = capsule::read_saved_segments(paths.front(), exam, session.execution()).options;
  for (std::size_t barrier = 0; barrier < 3; ++barrier) {
    if (!given.ranges[barrier]) options.ranges[barrier] = saved.ranges[barrier];
    if (!given.corrections[barrier]) options.corrections[barrier] = saved.corrections[barrier];
  }
  try {
    capsule::check_barrier_options(options, exam.table.size());
  } catch (const UsageError&) {
    throw file_error(file, "with its ranges and corrections, those given would put the zones out of order",
                     "Give new ones for its zones too, or name the folder's frames.csv to start afresh");
  }
  if (options != given) session.say(fmt::format("Kept the ranges and corrections of {}.", file.string()));
  return options;
}

void run_capsule_barriers(Session& session) {
  const Arguments& arguments = session.arguments();
  const BarrierOptions given = barrier_options_of(arguments);
  const picture::FrameTiming timing = timing_of(session);
  const std::vector<Path> paths(arguments.texts("LABELS").begin(), arguments.texts("LABELS").end());
  for (const Path& path : paths) {
    session.outputs().protect(path);
    session.outputs().protect(path / capsule::kFramesFile);
  }
  if (arguments.given("--video")) session.outputs().protect(arguments.text("--video"));
  const Path output = arguments.text("-o");
  const bool writes_folder = arguments.given("-o") && !names_json_file(output);
  std::optional<capsule::ExamFiles> folder;
  if (writes_folder) {
    capsule::claim_exam_folder(session.outputs(), output);
    folder.emplace(session.outputs(), output);
  }
  OutputFile* const file =
      arguments.given("-o") && !writes_folder ? &session.outputs().create(output) : nullptr;

  capsule::Exam exam = session.timed("read", [&] { return capsule::read_exam(paths, session.execution()); });
  const BarrierOptions options = with_saved_options(session, paths, exam, given);
  std::optional<picture::Video> video;
  if (arguments.given("--video")) video.emplace(arguments.text("--video"), timing, session.execution());
  capsule::fit_exam_to(video ? &*video : nullptr, timing, exam);
  const Segments segments =
      session.timed("barriers", [&] { return find_barriers(exam.table.zones, exam.table.times, options); });
  if (video) capsule::check_exam_is_of(*video, exam, segments, paths.front());
  tell_of_segments(session, exam, segments);
  if (folder) {
    capsule::keep_hand_work(output, options, session.outputs(), session.execution());
    session.timed("write", [&] { folder->write(exam, segments, video ? &*video : nullptr); });
  } else if (file != nullptr) {
    capsule::keep_lost_corrections(output, options, session.outputs(), session.execution());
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
           .help = "Files of one zone a line, CSVs with the columns d1 to d4, or the folders of shards or of "
                   "a result",
           .required = true,
           .repeats = true},
          {"-o", "PATH", "A .json file, or a folder for all that segment writes (default: standard output)"},
          {"--video", "VIDEO",
           "The exam's video, for the report's frames and for times where LABELS have none"},
      } + barrier_parameters() +
          timing_parameters(),
      run_capsule_barriers};
}

}  // namespace tracta::app
