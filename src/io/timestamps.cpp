#include "io/timestamps.hpp"

#include <fmt/core.h>

#include <cmath>

#include "io/text_table.hpp"

namespace tracta {

std::vector<double> read_timestamps(const Path& path) {
  std::vector<double> times;
  std::size_t lines_with_comma = 0;
  bool counts_up = true;
  read_number_column(path, "time_s", [&](double time, bool has_comma, std::size_t line) {
    if (!std::isfinite(time))
      throw file_error(path, fmt::format("line {}: the time is not finite", line),
                       "Give every frame a time in seconds");
    if (!times.empty() && time < times.back()) {
      throw file_error(path, fmt::format("line {}: the time falls from {} to {}", line, times.back(), time),
                       "List the times in the frames' order, in seconds");
    }
    lines_with_comma += has_comma ? 1 : 0;
    counts_up &= times.empty() || std::floor(time) == std::floor(times.back()) + 1;
    times.push_back(time);
  });
  if (counts_up && times.size() > 1 && lines_with_comma == times.size()) {
    throw file_error(path, "each line may be a time with a decimal comma, or a frame's number and its time",
                     "Write times with a decimal point, or put time_s above their column");
  }
  return times;
}

}  // namespace tracta
