#include "capsule/io/exam.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/limits.hpp"
#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/byte_source.hpp"
#include "capsule/barriers/barriers.hpp"

namespace tracta::capsule {
namespace {

std::optional<ExamSource> source_beside(const FrameFile& file) {
  const Path path = file.path.parent_path() / kSourceFile;
  std::error_code missing;
  if (file.path.filename() != kFramesFile || !std::filesystem::exists(path, missing)) return std::nullopt;
  std::optional<ExamSource> source = parse_source_json(open_file(path)->read_text(kMaxTextFileBytes));
  if (!source)
    throw file_error(path, "it is damaged, or of a later Tracta", "Segment the video again, or remove it");
  // It stands for another program's scores.
  if (source->video_frames == 0) return std::nullopt;
  const FrameTable& table = file.table;
  if (source->colours.size() != table.size() ||
      (table.size() > 0 && source->first_frame != table.first_frame)) {
    throw file_error(
        file.path,
        fmt::format("it holds {} frames from frame {}, but was written with {} from frame {}", table.size(),
                    table.first_frame, source->colours.size(), source->first_frame),
        "Copy it again or, if you changed it on purpose, give it another name");
  }
  return source;
}

/// The parts are those of tables that joined without a gap.
ExamSource joined_source(std::vector<ExamSource> parts) {
  std::ranges::sort(parts, {}, &ExamSource::first_frame);
  ExamSource whole{parts.front().video, parts.front().model, parts.front().video_frames};
  whole.model_checksum = parts.front().model_checksum;
  for (const ExamSource& part : parts) {
    whole.colours.insert(whole.colours.end(), part.colours.begin(), part.colours.end());
    for (const std::string& warning : part.warnings) {
      if (std::ranges::count(whole.warnings, warning) == 0) whole.warnings.push_back(warning);
    }
  }
  return whole;
}

std::string run_text(const ExamSource& source) {
  return fmt::format("{} ({} frames) with {}", excerpt(source.video), source.video_frames,
                     excerpt(source.model));
}

void check_same_run(const Path& path, const ExamSource& source, const ExamSource& earlier) {
  const auto refuse = [&](std::string_view cause) {
    throw file_error(path, cause, "Name the shards of one run");
  };
  const auto run = [](const ExamSource& of) { return std::tie(of.video, of.model, of.video_frames); };
  if (run(source) != run(earlier))
    refuse(fmt::format("it is of {}, but an earlier file is of {}", run_text(source), run_text(earlier)));
  if (source.model_checksum != earlier.model_checksum)
    refuse(fmt::format("an earlier file was scored with another model named {}", excerpt(source.model)));
  // A whole exam, which is refused for its overlap.
  if (source.sampled_colours.empty() || earlier.sampled_colours.empty()) return;
  if (!std::ranges::equal(source.sampled_colours, earlier.sampled_colours, are_alike))
    refuse(fmt::format("an earlier file is of another video named {}", excerpt(source.video)));
  if (source.times_checksum != earlier.times_checksum)
    refuse("an earlier file was made with other times, as from another --fps or --timestamps");
}

}  // namespace

Exam read_exam(std::span<const Path> paths, const Execution& execution) {
  std::vector<FrameFile> files;
  std::vector<ExamSource> sources;
  for (const Path& path : paths) {
    std::error_code missing;
    files.push_back(
        read_frame_file(std::filesystem::is_directory(path, missing) ? path / kFramesFile : path, execution));
    std::optional<ExamSource> source = source_beside(files.back());
    if (!source) continue;
    if (!sources.empty()) check_same_run(files.back().path, *source, sources.front());
    sources.push_back(std::move(*source));
  }
  const bool is_lone_shard = files.size() == 1 && files[0].is_shard && !files[0].is_joined;
  std::uint64_t longest_skip = 0;
  for (const FrameFile& file : files) longest_skip = std::max(longest_skip, file.longest_skip);
  Exam exam{join_frame_files(std::move(files), execution), std::nullopt, longest_skip};
  if (sources.empty() && is_lone_shard) {
    warn(execution, fmt::format("{}: its sections are empty, as a shard's are, so the exam may go on past "
                                "frame {}. Name every shard.",
                                paths[0].string(), exam.table.size() - 1));
  }
  if (sources.empty()) return exam;
  if (exam.table.size() < sources.front().video_frames) {
    throw Error(fmt::format("there is a gap at the end: no file holds {} of {}. Name every shard.",
                            frames_text(exam.table.size(), sources.front().video_frames),
                            excerpt(sources.front().video)));
  }
  ExamSource whole = joined_source(std::move(sources));
  if (whole.colours.size() == exam.table.size()) exam.source = std::move(whole);
  return exam;
}

std::vector<std::string> exam_warnings(const Exam& exam, const Segments& segments) {
  std::vector<std::string> warnings = range_warnings(exam.table.zones, segments);
  if (exam.source)
    warnings.insert(warnings.begin(), exam.source->warnings.begin(), exam.source->warnings.end());
  return warnings;
}

}  // namespace tracta::capsule
