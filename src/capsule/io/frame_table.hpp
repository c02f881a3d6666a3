// frames.csv, and the other files that give each frame of an exam a zone or four scores.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/failure.hpp"
#include "capsule/model/zones.hpp"

namespace tracta::capsule {

/// Frames that a table may skip, so that a wrong column of frame numbers costs no memory.
inline constexpr std::uint64_t kMaxSkippedFrames = 2'000'000;

/// Consecutive frames. The three lists are equally long.
struct FrameTable {
  /// Not 0 for a later shard.
  std::uint64_t first_frame = 0;
  /// Where a frame has scores, `best_zone` of them.
  std::vector<Zone> zones;
  /// kUnscored where a frame has none.
  std::vector<ZoneScores> scores;
  /// In seconds. NaN where it is unknown.
  std::vector<double> times;

  std::uint64_t size() const { return zones.size(); }
  std::uint64_t end_frame() const { return first_frame + size(); }
  /// The first time that is known, from which clocks count, or 0.
  double start_time() const;
  void reserve(std::size_t frames);
  void add(Zone zone, const ZoneScores& frame_scores, double time);
};

/// One file's frames, and what joining it to others must know.
struct FrameFile {
  Path path;
  FrameTable table;
  /// It has a column of frame numbers.
  bool is_numbered = false;
  /// It has a column of sections with nothing in it.
  bool is_shard = false;
  /// Its header comes again, as where files were joined by cat.
  bool is_joined = false;
  /// The most frames in a row that its numbers skip.
  std::uint64_t longest_skip = 0;
};

/// A zone a line, or a table as people save them with the columns d1 to d4 or zone, and perhaps frame and
/// time_s. Frames that its numbers skip get no scores, and a warning.
FrameFile read_frame_file(const Path& path, const Execution& execution);

/// From frame 0 on: by their frame numbers, or else in the order given. Refuses a gap and an overlap.
FrameTable join_frame_files(std::vector<FrameFile> files, const Execution& execution);

/// Gives the text of frames.csv in large pieces. Without `segments` the sections stay empty, as in a shard.
void write_frames_csv(const FrameTable& table, const Segments* segments,
                      const std::function<void(std::string_view)>& sink);

/// "frame 5" or "frames 5 to 9", for those from `first` up to but not including `end`.
std::string frames_text(std::uint64_t first, std::uint64_t end);

}  // namespace tracta::capsule
