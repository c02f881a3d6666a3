// An exam's results in words, for the terminal and the report.
#pragma once

#include <string>
#include <vector>

#include "tracta/barriers.hpp"

namespace tracta::capsule {

/// Such as "3 h 07 min", "12 min 05 s" or "2.5 s".
std::string duration_text(double seconds);

/// Hours, minutes and whole seconds since the exam's start, such as "3:07:15".
std::string clock_text(double seconds);

/// Its time, or else its frames, or else "not measured". A lower bound begins with "at least".
std::string transit_text(const Transit& transit);

/// A sentence a barrier, then one for the transit times. Clocks count from `start_time`.
std::vector<std::string> segments_summary(const Segments& segments, double start_time);

}  // namespace tracta::capsule
