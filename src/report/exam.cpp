#include "report/exam.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "io/byte_source.hpp"

namespace tracta::report {
namespace {

/// Beside the frames at the barriers.
constexpr std::uint64_t kComparedFrames = 8;
/// Levels by which a mean colour may differ, so that the same frames in another container pass.
constexpr int kColourTolerance = 2;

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

bool has_mean_colour(const Frame& frame, const MeanColour& colour) {
  std::array<std::uint64_t, 4> sums{};
  for (std::size_t byte = 0; byte < frame.rgbx.size(); ++byte) sums[byte % 4] += frame.rgbx[byte];
  const std::uint64_t pixels = frame.width * frame.height;
  for (std::size_t channel = 0; channel < 3; ++channel) {
    const auto mean = static_cast<int>((sums[channel] + pixels / 2) / pixels);
    if (std::abs(mean - colour[channel]) > kColourTolerance) return false;
  }
  return true;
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
    const auto run = [](const ExamSource& of) { return std::tie(of.video, of.model, of.video_frames); };
    if (!sources.empty() && run(*source) != run(sources.front())) {
      throw file_error(files.back().path,
                       fmt::format("it is of {}, but an earlier file is of {}", run_text(*source),
                                   run_text(sources.front())),
                       "Name the shards of one run");
    }
    sources.push_back(std::move(*source));
  }
  Exam exam{join_frame_files(std::move(files), execution)};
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

std::string video_name(const Video& video) {
  const Path path = std::filesystem::absolute(video.path()).lexically_normal();
  return (path.has_filename() ? path : path.parent_path()).filename().string();
}

void check_exam_is_of(const Video& video, const Exam& exam, const Segments& segments, const Path& where) {
  const auto refusal = [&](const std::string& evidence) {
    const std::string made_from = exam.source ? ", " + excerpt(exam.source->video) : "";
    return file_error(where, fmt::format("this result belongs to another video{}: {}", made_from, evidence),
                      "Name the video that it was made from, or segment this one into a new folder");
  };
  const std::uint64_t frames = exam.table.size();
  if (video.frames() != frames) {
    throw refusal(
        fmt::format("it has {} frames, and {} has {}", frames, video.path().string(), video.frames()));
  }
  if (!exam.source) return;
  std::set<std::uint64_t> compared;
  for (std::uint64_t step = 0; step < kComparedFrames; ++step)
    compared.insert((frames - 1) * step / (kComparedFrames - 1));
  for (const Barrier& barrier : segments.barriers) {
    const std::uint64_t frame = barrier.automatic_first_frame.value_or(0);
    if (frame > 0) compared.insert({frame - 1, frame});
  }
  FrameDecoder decoder;
  Packet packet;
  for (const std::uint64_t number : compared) {
    if (exam.table.zones[number] == Zone::none) continue;
    const auto frame = video.read_from(number)->read(packet) ? decoder.decode(packet) : std::nullopt;
    if (frame && has_mean_colour(*frame, exam.source->colours[number])) continue;
    throw refusal(
        fmt::format("frame {} of {} is not the one that was scored", number, video.path().string()));
  }
}

ExamFiles::ExamFiles(Outputs& outputs, const Path& folder)
    : frames_(outputs.create(folder / kFramesFile)),
      segments_(outputs.create(folder / kSegmentsFile)),
      report_(outputs.create(folder / kReportFile)),
      source_(outputs.create(folder / kSourceFile)) {}

void ExamFiles::write(const Exam& exam, const Segments& segments, const Video* video) {
  write_frames_csv(exam.table, &segments, [&](std::string_view piece) { frames_.write(piece); });
  segments_.write(segments_json(segments));
  report_.write(exam_report_html(exam, segments, video));
  // Always written, so that none from an earlier run stays beside these scores.
  source_.write(exam.source ? source_json(*exam.source) : source_json({}));
}

}  // namespace tracta::report
