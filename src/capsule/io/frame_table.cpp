#include "capsule/io/frame_table.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/core/progress.hpp"
#include "base/io/natural_order.hpp"

namespace tracta::capsule {
namespace {

/// A shell puts part10 before part2.
void warn_of_falling_names(std::span<const FrameFile> files, const Execution& execution) {
  const auto without_digits = [](std::string name) {
    std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
    return name;
  };
  const auto pair = std::ranges::adjacent_find(files, [&](const FrameFile& one, const FrameFile& next) {
    // With an empty extension, so that all of each path is compared.
    return without_digits(one.path) == without_digits(next.path) &&
           is_naturally_before(next.path.string() + ".", one.path.string() + ".");
  });
  if (pair == files.end()) return;
  warn(execution, fmt::format("files without frame numbers are joined in the order given, and {} comes "
                              "before {}. Check that order.",
                              pair[0].path.string(), pair[1].path.string()));
}

}  // namespace

double FrameTable::start_time() const {
  const auto timed = std::ranges::find_if(times, [](double time) { return !std::isnan(time); });
  return timed == times.end() ? 0 : *timed;
}

void FrameTable::reserve(std::size_t frames) {
  zones.reserve(frames);
  scores.reserve(frames);
  times.reserve(frames);
}

void FrameTable::add(Zone zone, const ZoneScores& frame_scores, double time) {
  zones.push_back(zone);
  scores.push_back(frame_scores);
  times.push_back(time);
}

std::string frames_text(std::uint64_t first, std::uint64_t end) {
  return end - first == 1 ? fmt::format("frame {}", first) : fmt::format("frames {} to {}", first, end - 1);
}

FrameTable join_frame_files(std::vector<FrameFile> files, const Execution& execution) {
  if (files.empty()) throw UsageError("there is no file of zones or scores. Name at least one.");
  const Path first_path = files.front().path;
  // With more shards than frames some are empty.
  std::erase_if(files, [](const FrameFile& file) { return file.is_shard && file.table.size() == 0; });
  for (const FrameFile& file : files) {
    if (file.table.size() == 0)
      throw file_error(file.path, "it lists no frames", "Check that it is the right file");
    if (file.is_numbered == files.front().is_numbered) continue;
    throw file_error(file.path,
                     fmt::format("only one of it and {} has frame numbers", files.front().path.string()),
                     "Give all the files a column named frame, or none");
  }
  if (files.empty()) throw file_error(first_path, "it lists no frames", "Name every shard");
  if (!files.front().is_numbered) warn_of_falling_names(files, execution);
  std::ranges::stable_sort(files, {}, [](const FrameFile& file) { return file.table.first_frame; });

  FrameTable joined;
  double latest_time = -INFINITY;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const FrameFile& file = files[index];
    const FrameTable& part = file.table;
    const std::uint64_t first = file.is_numbered ? part.first_frame : joined.size();
    if (first < joined.size()) {
      throw file_error(file.path,
                       fmt::format("it overlaps {}: both hold {}", files[index - 1].path.string(),
                                   frames_text(first, std::min(joined.size(), part.end_frame()))),
                       "Name each shard of one run once");
    }
    if (first > joined.size()) {
      const std::string missing = frames_text(joined.size(), first);
      if (files.size() > 1 || file.is_shard || first > kMaxSkippedFrames) {
        const std::string after = index > 0 ? " and after " + files[index - 1].path.string() : "";
        throw file_error(file.path,
                         fmt::format("there is a gap before it{}: no file holds {}", after, missing),
                         "Name every shard");
      }
      warn(execution,
           fmt::format("{}: frames count from 0, and it leaves out {}.", file.path.string(), missing));
      while (joined.size() < first) joined.add(Zone::none, kUnscored, NAN);
    }
    for (std::size_t row = 0; row < part.size(); ++row) {
      if (part.times[row] < latest_time) {
        throw file_error(file.path, fmt::format("the time falls at frame {}", first + row),
                         "Give times in seconds from the start of the exam");
      }
      latest_time = std::fmax(latest_time, part.times[row]);
      joined.add(part.zones[row], part.scores[row], part.times[row]);
    }
  }
  if (std::ranges::count(joined.zones, Zone::none) == std::ssize(joined.zones)) {
    throw file_error(first_path, "no frame has a zone or scores", "Check that it is the right file");
  }
  return joined;
}

void write_frames_csv(const FrameTable& table, const Segments* segments,
                      const std::function<void(std::string_view)>& sink) {
  constexpr std::size_t kPieceBytes = std::size_t{256} << 10;
  fmt::memory_buffer text;
  // The shortest digits that give the number back.
  const auto add_number = [&](auto number) {
    text.push_back(',');
    if (!std::isnan(number)) fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), number);
  };
  const auto add_zone = [&](Zone zone) {
    text.push_back(',');
    if (zone != Zone::none) text.push_back(static_cast<char>('0' + static_cast<int>(zone)));
  };
  text.append(std::string_view("frame,time_s,zone,d1,d2,d3,d4,section\n"));
  for (std::size_t row = 0; row < table.size(); ++row) {
    const std::uint64_t frame = table.first_frame + row;
    fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), frame);
    add_number(table.times[row]);
    add_zone(table.zones[row]);
    for (const float score : table.scores[row]) add_number(score);
    add_zone(segments != nullptr ? segments->section(frame) : Zone::none);
    text.push_back('\n');
    if (text.size() < kPieceBytes) continue;
    sink({text.data(), text.size()});
    text.clear();
  }
  sink({text.data(), text.size()});
}

}  // namespace tracta::capsule
