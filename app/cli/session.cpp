#include "app/cli/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "base/core/threads.hpp"
#include "base/device/placement.hpp"
#include "base/device/registry.hpp"
#include "base/io/utf8.hpp"

namespace tracta::app {
namespace {

constexpr std::uint64_t kMaxThreads = 1024;

std::uint64_t kernel_launches() {
  std::uint64_t launches = 0;
  for (const std::shared_ptr<Device>& device : opened_devices()) launches += device->launches();
  return launches;
}

}  // namespace

Parameters common_parameters() {
  return {
      {"--device", "D", "auto, cpu, reference, opencl[:N], cuda[:N], all, or a list with commas", "auto"},
      {"--threads", "N", "Threads to use; results never depend on it (default: every core allowed)"},
      {"--force", "", "Replace outputs that exist"},
      {"--quiet", "", "Print no progress and no summary"},
      {"--json", "", "Print the summary as JSON on standard output"},
  };
}

Session::Session(Invocation invocation, const std::atomic<bool>& interrupted)
    : invocation_(std::move(invocation)),
      console_(!arguments().given("--quiet")),
      outputs_(arguments().given("--force")),
      summary_{{"command", invocation_.command->name}, {"version", TRACTA_VERSION}} {
  outputs_.protect_standard_input();
  if (arguments().given("--json")) outputs_.claim_standard_output("--json");
  execution_.device = arguments().text("--device");
  if (arguments().given("--threads")) {
    execution_.threads = static_cast<unsigned>(arguments().integer("--threads", 1, kMaxThreads));
  }
  execution_.cancel = &interrupted;
  execution_.on_progress = [this](std::string_view stage, std::uint64_t done, std::uint64_t total) {
    console_.progress(stage, done, total);
  };
  execution_.on_warning = [this](std::string_view message) {
    const std::scoped_lock lock(warnings_mutex_);
    if (std::ranges::count(warnings_, message) > 0) return;
    warnings_.emplace_back(message);
    console_.print_line(fmt::format("tracta: warning: {}", message));
  };
  // Refuses a wrong word or an unusable device before any input is read.
  place_job(execution_);
}

std::string Session::recorded_command() const {
  constexpr std::array<std::string_view, 3> kIdleFlags{"--force", "--quiet", "--json"};
  constexpr std::array<std::string_view, 3> kIdleOptions{"-o", "--output", "--threads"};
  std::string line = "tracta";
  std::string_view before;
  for (const std::string& word : invocation_.words) {
    // As in --mask=FILE and -oDIR.
    const std::size_t name_end = word.starts_with("--")   ? std::min(word.find('='), word.size())
                                 : word.starts_with("-o") ? 2
                                                          : 0;
    const std::string_view name = std::string_view(word).substr(0, name_end);
    const std::string_view option = name.empty() ? before : name;
    before = name == word ? name : "";
    if (std::ranges::count(kIdleOptions, option) > 0 || std::ranges::count(kIdleFlags, name) > 0) continue;
    const std::string value = word.substr(name.empty() ? 0 : std::min(name_end + 1, word.size()));
    const std::string shown = option == "--shard" ? value : outputs_.shown_name(value);
    line += " " + shell_word(word.substr(0, word.size() - value.size()) + shown);
  }
  return line;
}

Session::StageTimer::StageTimer(Session& session, std::string_view stage)
    : session_(session), launches_before_(kernel_launches()) {
  auto& stages = session.stage_seconds_;
  index_ = static_cast<std::size_t>(std::ranges::find(stages, stage, &std::pair<std::string, double>::first) -
                                    stages.begin());
  if (index_ == stages.size()) stages.emplace_back(stage, 0.0);
}

Session::StageTimer::~StageTimer() {
  auto& [stage, seconds] = session_.stage_seconds_[index_];
  seconds += stopwatch_.seconds();
  if (kernel_launches() > launches_before_) session_.device_stages_.push_back(stage);
}

void Session::tell_what_the_cpu_did() {
  if (kernel_launches() == 0) {
    const auto devices = opened_devices();
    // A viewer gives its address before its devices get their work.
    if (devices.empty() || is_automatic(execution_) || summary_.contains("address")) return;
    return warn(execution_, fmt::format("this job had no work for {}, and ran on the CPU.",
                                        devices.front()->info().name));
  }
  std::vector<std::string> stages;
  for (const auto& [stage, seconds] : stage_seconds_) {
    if (std::ranges::count(device_stages_, stage) == 0) stages.push_back(stage);
  }
  if (stages.empty()) return;
  summary_["cpu_stages"] = stages;
  say(fmt::format("These stages ran on the CPU: {}.", fmt::join(stages, ", ")));
}

void Session::finish() {
  if (std::exchange(finished_, true)) return;
  throw_if_cancelled(execution_);
  // Only now is it known which inputs must not be named.
  outputs_.set_command(recorded_command());
  outputs_.commit(execution_);
  tell_what_the_cpu_did();
  if (arguments().given("--json")) {
    summary_["threads"] = thread_count(execution_);
    // A command that commits files of its own has listed them.
    if (!summary_.contains("outputs")) summary_["outputs"] = Json::array();
    for (const Path& path : outputs_.destinations()) summary_["outputs"].push_back(path.string());
    summary_["warnings"] = warnings_;
    for (const auto& [stage, seconds] : stage_seconds_) summary_["seconds"][stage] = seconds;
    summary_["seconds"]["total"] = stopwatch_.seconds();
    print(summary_.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  } else if (!arguments().given("--quiet") && !lines_.empty()) {
    for (const std::string& line : lines_) console_.print_line(line);
    console_.print_line(fmt::format("Done in {:.2f} s.", stopwatch_.seconds()));
  }
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw system_error("standard output", "write it", errno);
  }
}

std::string shell_word(std::string_view word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./:=@_";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos) return std::string(word);
  std::string quoted = "'";
  // Pages and JSON can hold only UTF-8.
  const bool is_utf8 = valid_utf8(word, BadBytes::drop) == word;
  for (const char letter : word) {
    const auto byte = static_cast<unsigned char>(letter);
    if (!is_utf8 && byte >= 0x80) {
      quoted += fmt::format(R"('$'\x{:02x}'')", byte);
    } else {
      quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
  }
  return quoted + "'";
}

}  // namespace tracta::app
