#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "base/core/progress.hpp"

namespace tracta::app {

/// Standard error: lines of text, and under them a progress bar where it is a terminal.
class Console {
 public:
  explicit Console(bool show_progress);
  ~Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  void progress(std::string_view stage, std::uint64_t done, std::uint64_t total);
  void print_line(std::string_view line);

 private:
  void erase_bar();

  bool show_progress_;
  std::mutex mutex_;
  bool bar_shown_ = false;
  std::string stage_;
  Stopwatch since_stage_;
  Stopwatch since_drawn_;
};

}  // namespace tracta::app
