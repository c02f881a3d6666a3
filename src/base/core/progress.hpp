// What a running job tells, and asks of, the Execution that it was given.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "tracta/execution.hpp"

namespace tracta {

void throw_if_cancelled(const Execution& execution);

void warn(const Execution& execution, std::string_view message);

/// `execution`, but what a step of a larger job tells of its progress goes nowhere.
Execution without_progress(Execution execution);

/// Counts the work done in one stage. Any thread may call it.
class Progress {
 public:
  /// `stage` and `execution` must outlive it. A `total` of 0 means that it is not known.
  Progress(const Execution& execution, std::string_view stage, std::uint64_t total);

  /// Also throws Cancelled once the job is cancelled.
  void advance(std::uint64_t amount);

 private:
  const Execution& execution_;
  std::string_view stage_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
  std::mutex mutex_;
};

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace tracta
