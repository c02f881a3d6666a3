#include "capsule/report/exam_words.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/core/text.hpp"
#include "capsule/model/zones.hpp"

namespace tracta::capsule {

std::string duration_text(double seconds) {
  if (seconds < 59.95) return fmt::format("{:.1f} s", seconds);
  const bool has_hours = seconds >= 3599.5;
  const double units = std::round(has_hours ? seconds / 60 : seconds);
  return fmt::format("{:.0f} {} {:02.0f} {}", std::floor(units / 60), has_hours ? "h" : "min",
                     std::fmod(units, 60), has_hours ? "min" : "s");
}

std::string clock_text(double seconds) {
  // A difference of times in microseconds may fall just short of its second.
  const double whole = std::floor(seconds + 5e-7);
  return fmt::format("{:.0f}:{:02.0f}:{:02.0f}", std::floor(whole / 3600),
                     std::fmod(std::floor(whole / 60), 60), std::fmod(whole, 60));
}

std::string transit_text(const Transit& transit) {
  if (!transit.frames) return "not measured";
  return (transit.is_lower_bound ? "at least " : "") +
         (transit.seconds ? duration_text(*transit.seconds) : count_of(*transit.frames, "frame"));
}

std::vector<std::string> segments_summary(const Segments& segments, double start_time) {
  std::vector<std::string> lines;
  for (std::size_t cut = 0; cut < 3; ++cut) {
    const Barrier& barrier = segments.barriers[cut];
    std::string line = fmt::format("The {} ", zone_name(zone_after(cut)));
    line +=
        barrier.first_frame ? fmt::format("begins at frame {}", *barrier.first_frame) : "is not in the exam";
    if (barrier.first_time_s) line += fmt::format(" ({})", clock_text(*barrier.first_time_s - start_time));
    if (barrier.first_frame != barrier.automatic_first_frame) {
      line += barrier.automatic_first_frame
                  ? fmt::format("; without corrections, at frame {}", *barrier.automatic_first_frame)
                  : "; without corrections it was not found";
    } else if (barrier.near_best && barrier.near_best->first < barrier.near_best->last) {
      line += fmt::format("; {} to {} fit nearly as well", barrier.near_best->first, barrier.near_best->last);
    }
    lines.push_back(line + ".");
  }
  lines.push_back(fmt::format("Transit: gastric {}, small bowel {}, total {}.",
                              transit_text(segments.gastric), transit_text(segments.small_bowel),
                              transit_text(segments.total)));
  return lines;
}

}  // namespace tracta::capsule
