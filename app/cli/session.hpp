#pragma once

#include <mutex>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "app/cli/console.hpp"
#include "app/cli/parser.hpp"
#include "base/core/outputs.hpp"
#include "tracta/execution.hpp"

namespace tracta::app {

using Json = nlohmann::ordered_json;

/// The options of every command.
Parameters common_parameters();

/// One run of one command: its arguments, its outputs and what it has to tell.
class Session {
 public:
  Session(Invocation invocation, const std::atomic<bool>& interrupted);

  const Arguments& arguments() const { return invocation_.arguments; }
  const Execution& execution() const { return execution_; }
  /// Committed by `finish`, once the command has returned.
  Outputs& outputs() { return outputs_; }
  /// As it could be pasted into a shell, but without its output, without the options that change no result,
  /// and with only the last part of each path, since a folder may be named after a patient.
  std::string recorded_command() const;

  /// What `--json` prints.
  Json& summary() { return summary_; }
  /// Adds a line to the plain summary.
  void say(std::string line) { lines_.push_back(std::move(line)); }
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// For a command whose result goes to standard output. Throws UsageError beside `--json`.
  void claim_standard_output() { outputs_.claim_standard_output("the result"); }

  /// Runs `work`, adds its time to the stage of this name, and returns its result.
  template <class Work>
  decltype(auto) timed(std::string_view stage, Work&& work) {
    const StageTimer timer(*this, stage);
    return work();
  }
  /// Each stage's seconds so far, in the order in which they began.
  const std::vector<std::pair<std::string, double>>& stage_seconds() const { return stage_seconds_; }

  /// Only the first call counts, so a command that goes on to serve until Ctrl-C can make it early.
  void finish();

 private:
  class StageTimer {
   public:
    StageTimer(Session& session, std::string_view stage);
    ~StageTimer();

   private:
    Session& session_;
    std::uint64_t launches_before_;
    std::size_t index_;
    Stopwatch stopwatch_;
  };

  /// So that no step on the host hides behind the name of a GPU.
  void tell_what_the_cpu_did();

  Invocation invocation_;
  Console console_;
  Outputs outputs_;
  Execution execution_;
  Json summary_;
  std::vector<std::string> lines_;
  std::mutex warnings_mutex_;
  std::vector<std::string> warnings_;
  std::vector<std::pair<std::string, double>> stage_seconds_;
  /// Those in which a kernel ran.
  std::vector<std::string> device_stages_;
  Stopwatch stopwatch_;
  bool finished_ = false;
};

/// Writes and flushes, and throws where standard output cannot take it.
void print(std::string_view text);

/// One word for a POSIX shell, quoted where it needs to be.
std::string shell_word(std::string_view word);

}  // namespace tracta::app
