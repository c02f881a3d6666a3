#include "capsule/pipeline/exam_folder.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/core/limits.hpp"
#include "base/core/progress.hpp"
#include "base/core/result_record.hpp"
#include "base/io/byte_source.hpp"
#include "capsule/barriers/barriers.hpp"
#include "capsule/report/exam_report.hpp"

namespace tracta::capsule {
namespace {

OutputFile& create_first_file(Outputs& outputs, const Path& folder) {
  outputs.hold_folder(folder);
  return outputs.create(folder / kFramesFile);
}

}  // namespace

Segments read_saved_segments(const Path& folder, const Exam& exam, const Execution& execution) {
  const Path path = folder / kSegmentsFile;
  const std::string text = open_file(path)->read_text(kMaxHeaderBytes);
  const std::optional<BarrierOptions> options = options_in_segments_json(text);
  constexpr std::string_view kCure = "Start afresh with `tracta capsule barriers DIR/frames.csv -o NEW_DIR`";
  if (!options) throw file_error(path, "it is damaged, or of a later Tracta", kCure);
  Segments segments;
  try {
    segments = find_barriers(exam.table.zones, exam.table.times, *options);
  } catch (const Error&) {
    throw file_error(path, "its ranges or corrections do not fit frames.csv", kCure);
  }
  if (nlohmann::json::parse(text)["first_frame"] !=
      nlohmann::json::parse(segments_json(segments))["first_frame"]) {
    warn(execution, fmt::format("{}: its first frames do not follow from frames.csv and its own corrections. "
                                "Those that do are used.",
                                path.string()));
  }
  return segments;
}

Path keep_copy_of(const Path& file, Outputs& outputs) {
  for (int number = 1;; ++number) {
    Path name = Path(file).replace_extension(fmt::format(".edited-{}{}", number, file.extension().string()));
    if (is_taken(name)) continue;
    OutputFile& copy = outputs.create_unrecorded(name);
    read_pieces(file, [&](std::string_view piece) { copy.write(piece); });
    return name;
  }
}

void keep_lost_corrections(const Path& file, const BarrierOptions& options, Outputs& outputs,
                           const Execution& execution) {
  if (std::error_code missing; is_stream(file) || !is_regular_file(file, missing)) return;
  const auto saved = options_in_segments_json(open_file(file)->read_text(kMaxHeaderBytes));
  const auto is_carried = [](const auto& old, const auto& now) { return !old || old == now; };
  // One that cannot be read may have been mistyped, with corrections in it.
  const bool loses_some = saved ? !std::ranges::equal(saved->corrections, options.corrections, is_carried) ||
                                      !std::ranges::equal(saved->ranges, options.ranges, is_carried)
                                : file.filename() == kSegmentsFile;
  if (!loses_some) return;
  warn(execution, fmt::format("{} had ranges or corrections that this result lacks. It is kept as {}.",
                              file.string(), keep_copy_of(file, outputs).filename().string()));
}

void keep_hand_work(const Path& folder, const BarrierOptions& options, Outputs& outputs,
                    const Execution& execution) {
  keep_lost_corrections(folder / kSegmentsFile, options, outputs, execution);
  if (const Path table = folder / kFramesFile; was_edited(table)) {
    warn(execution, fmt::format("{} was changed since its run. It is kept as {}.", table.string(),
                                keep_copy_of(table, outputs).filename().string()));
  }
}

ExamFiles::ExamFiles(Outputs& outputs, const Path& folder)
    : frames_(create_first_file(outputs, folder)),
      segments_(outputs.create(folder / kSegmentsFile)),
      report_(outputs.create(folder / kReportFile)),
      source_(outputs.create(folder / kSourceFile)) {}

void ExamFiles::write(const Exam& exam, const Segments& segments, const picture::Video* video) {
  write_frames_csv(exam.table, &segments, [&](std::string_view piece) { frames_.write(piece); });
  segments_.write(segments_json(segments));
  report_.write(exam_report_html(exam, segments, video));
  // Always written, so that none from an earlier run stays beside these scores.
  source_.write(exam.source ? source_json(*exam.source) : source_json({}));
}

}  // namespace tracta::capsule
