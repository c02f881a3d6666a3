#include "app/cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "base/core/text.hpp"

namespace tracta::app {
namespace {

constexpr double kRedrawSeconds = 0.1;
constexpr std::size_t kBarWidth = 30;

/// A closed or full standard error is no reason to fail a job.
void put_on_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::string time_left(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::ceil(seconds));
  return whole < 120 ? fmt::format("{} s left", whole) : fmt::format("{} min left", (whole + 30) / 60);
}

}  // namespace

Console::Console(bool show_progress) : show_progress_(show_progress && isatty(STDERR_FILENO) == 1) {}

Console::~Console() { erase_bar(); }

void Console::progress(std::string_view stage, std::uint64_t done, std::uint64_t total) {
  if (!show_progress_) return;
  const std::scoped_lock lock(mutex_);
  if (stage != stage_ || done == 0) {
    stage_ = stage;
    since_stage_ = {};
  }
  if (done == 0 || since_drawn_.seconds() < kRedrawSeconds) return;
  since_drawn_ = {};
  bar_shown_ = true;
  if (total == 0) {
    put_on_stderr(fmt::format("\r{} {}\x1b[K", stage, with_commas(done)));
    return;
  }
  const double share = std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
  const std::string bar(static_cast<std::size_t>(share * kBarWidth), '=');
  put_on_stderr(fmt::format("\r{} [{:<{}}] {:3.0f}%, {}\x1b[K", stage, bar, kBarWidth, 100 * share,
                            time_left(since_stage_.seconds() * (1 - share) / share)));
}

void Console::print_line(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  erase_bar();
  put_on_stderr(fmt::format("{}\n", line));
}

void Console::erase_bar() {
  if (bar_shown_) put_on_stderr("\r\x1b[K");
  bar_shown_ = false;
}

}  // namespace tracta::app
