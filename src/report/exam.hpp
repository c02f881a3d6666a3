// An exam's results in memory, and the folder that holds them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/outputs.hpp"
#include "io/frame_table.hpp"
#include "io/video.hpp"

namespace tracta::report {

inline constexpr std::string_view kFramesFile = "frames.csv";
inline constexpr std::string_view kSegmentsFile = "segments.json";
inline constexpr std::string_view kReportFile = "report.html";
inline constexpr std::string_view kSourceFile = "source.json";

using MeanColour = std::array<std::uint8_t, 3>;

/// source.json: what frames.csv cannot say of where its scores came from.
struct ExamSource {
  /// File names, without their folders.
  std::string video;
  std::string model;
  std::uint64_t video_frames = 0;
  std::uint64_t first_frame = 0;
  /// One for each frame of the table, black where it could not be decoded.
  std::vector<MeanColour> colours;
  std::vector<std::string> warnings;
};

std::string source_json(const ExamSource& source);
/// Empty for any other text.
std::optional<ExamSource> parse_source_json(std::string_view text);

struct Exam {
  FrameTable table;
  /// Empty where the scores are another program's.
  std::optional<ExamSource> source;
};

/// Joins files of zones or scores, or folders with a frames.csv, into one exam. Where they have their
/// source.json beside them, it also refuses shards of different runs and a missing last shard.
Exam read_exam(std::span<const Path> paths, const Execution& execution);

/// Its file's or its folder's name.
std::string video_name(const Video& video);

/// Throws unless the exam is of this video, by their lengths and by the colours of some frames, among them
/// those at the barriers. `where` names the exam.
void check_exam_is_of(const Video& video, const Exam& exam, const Segments& segments, const Path& where);

/// `video`, if there is one, gives the frames around the barriers.
std::string exam_report_html(const Exam& exam, const Segments& segments, const Video* video);

/// The files of a whole exam's folder. Make it before the long work, so that a refusal comes at once.
class ExamFiles {
 public:
  ExamFiles(Outputs& outputs, const Path& folder);

  void write(const Exam& exam, const Segments& segments, const Video* video);

 private:
  OutputFile& frames_;
  OutputFile& segments_;
  OutputFile& report_;
  OutputFile& source_;
};

}  // namespace tracta::report
