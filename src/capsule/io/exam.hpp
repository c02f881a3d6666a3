// An exam's results in memory, and the names of its files.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "capsule/io/frame_table.hpp"
#include "picture/video/video.hpp"

namespace tracta::capsule {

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
  std::uint32_t model_checksum = 0;
  /// Only a shard has these two. They are of the whole video, so all shards of a run agree in them.
  std::uint32_t times_checksum = 0;
  std::vector<MeanColour> sampled_colours;
};

/// Gives a shard's source the last two of those.
void add_video_fingerprint(const picture::Video& video, ExamSource& source);
/// Whether two decoders could have given them for one frame.
bool are_alike(const MeanColour& one, const MeanColour& other);

std::string source_json(const ExamSource& source);
/// Empty for any other text.
std::optional<ExamSource> parse_source_json(std::string_view text);

struct Exam {
  FrameTable table;
  /// Empty where the scores are another program's.
  std::optional<ExamSource> source;
  /// A table of every nth frame may stop so many frames short of its video.
  std::uint64_t longest_skip = 0;
};

/// Joins files of zones or scores, or folders with a frames.csv, into one exam. Where they have their
/// source.json beside them, it also refuses shards of different runs and a missing last shard.
Exam read_exam(std::span<const Path> paths, const Execution& execution);

/// Those of the run that scored it, and of the search ranges.
std::vector<std::string> exam_warnings(const Exam& exam, const Segments& segments);

/// Lengthens a table of every nth frame to the length of `video`, which may be null, or of the timestamps.
/// Then gives it the times of `timing`, with which the video was opened, or else the video's if it has none.
void fit_exam_to(const picture::Video* video, const picture::FrameTiming& timing, Exam& exam);

/// Its file's or its folder's name.
std::string video_name(const picture::Video& video);

/// Throws unless the exam is of this video, by their lengths and by the colours of some frames, among them
/// those at the barriers. `where` names the exam.
void check_exam_is_of(const picture::Video& video, const Exam& exam, const Segments& segments,
                      const Path& where);

}  // namespace tracta::capsule
