#include "app/capsule/info_exam.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/suffixes.hpp"
#include "base/io/text_table.hpp"
#include "capsule/io/exam.hpp"
#include "capsule/pipeline/exam_folder.hpp"
#include "capsule/report/exam_words.hpp"

namespace tracta::app {
namespace {

Path table_of_exam(const Path& path) {
  if (path.filename() == capsule::kSegmentsFile || path.filename() == capsule::kSourceFile)
    return path.parent_path() / capsule::kFramesFile;
  std::error_code missing;
  return is_directory(path, missing) ? path / capsule::kFramesFile : path;
}

void describe_saved_barriers(Session& session, InfoTable& info, const Path& folder) {
  const capsule::Exam exam = capsule::read_exam({&folder, 1}, session.execution());
  const Segments segments = capsule::read_saved_segments(folder, exam, session.execution());
  for (const std::string& warning : capsule::exam_warnings(exam, segments))
    warn(session.execution(), warning);
  const Json json = Json::parse(segments_json(segments));
  std::vector<std::string> shown;
  for (std::size_t barrier = 0; barrier < 3; ++barrier) {
    const std::optional<std::uint64_t> first = segments.barriers[barrier].first_frame;
    shown.push_back(fmt::format("{} {}{}", capsule::zone_name(capsule::zone_after(barrier)),
                                first ? std::to_string(*first) : "none",
                                segments.options.corrections[barrier] ? " (corrected)" : ""));
  }
  info.add("first_frame", json["first_frame"], "First frames", fmt::to_string(fmt::join(shown, ", ")));
}

}  // namespace

bool holds_exam_scores(const Path& path) {
  const Path table = table_of_exam(path);
  std::error_code missing;
  if (!has_suffix(table, "csv tsv txt") || !is_regular_file(table, missing)) return false;
  const auto names_scores = [](const TableRow& row) {
    const auto is_score = [](std::string_view cell) {
      const std::string key = column_key(cell);
      return key == "d1" || key == "d2" || key == "d3" || key == "d4";
    };
    return std::ranges::count_if(row.cells, is_score) >= 4;
  };
  return !TextTable(table, {.is_header = names_scores}).header().empty();
}

void describe_exam_scores(Session& session, InfoTable& info, const Path& path) {
  const capsule::FrameFile file = capsule::read_frame_file(table_of_exam(path), session.execution());
  const capsule::FrameTable& table = file.table;
  info.add("format", "capsule scores", "Format",
           file.is_shard ? "scores of one shard of a capsule exam" : "scores of a capsule exam");
  info.add("frames", table.size(), "Frames", with_commas(table.size()));
  if (table.size() == 0) return;
  if (file.is_shard || table.first_frame > 0)
    info.add("starts_at_frame", table.first_frame, "Starts at", fmt::format("frame {}", table.first_frame));
  if (const double seconds = table.times.back() - table.times.front(); !std::isnan(seconds))
    info.add("duration_s", seconds, "Duration", capsule::duration_text(seconds));
  Json counts;
  std::vector<std::string> shown;
  for (const Zone zone : {Zone::oesophagus, Zone::stomach, Zone::small_bowel, Zone::colon, Zone::none}) {
    const auto count = std::ranges::count(table.zones, zone);
    counts[std::string(capsule::zone_key(zone))] = count;
    shown.push_back(fmt::format("{} {}", capsule::zone_name(zone), count));
  }
  info.add("frames_by_zone", counts, "By zone", fmt::to_string(fmt::join(shown, ", ")));
  const Path folder = file.path.has_parent_path() ? file.path.parent_path() : ".";
  if (std::error_code missing; file.path != path && exists(folder / capsule::kSegmentsFile, missing))
    describe_saved_barriers(session, info, folder);
}

}  // namespace tracta::app
