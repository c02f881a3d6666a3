#include <atomic>
#include <csignal>
#include <cstdio>
#include <new>

#include "app/cli/parser.hpp"
#include "app/cli/session.hpp"
#include "app/commands.hpp"
#include "base/core/input_watch.hpp"
#include "base/device/registry.hpp"
#include "mri/pipeline/study_pipeline.hpp"
#include "tracta/error.hpp"

namespace {

constexpr int kExitUnusable = 1;
constexpr int kExitWrongUsage = 2;

std::atomic<bool> interrupted = false;
std::atomic<int> caught_signal = 0;
std::atomic<int> signals_caught = 0;

void die_of(int number) {
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void on_signal(int number) {
  // Not at the second, since `timeout` sends each signal twice.
  if (++signals_caught == 3) die_of(number);
  caught_signal = number;
  interrupted = true;
}

/// The first signal lets the job unwind and remove its partial files. A third one kills it.
void catch_signals() {
  struct sigaction action{};
  action.sa_handler = on_signal;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction inherited{};
    sigaction(number, nullptr, &inherited);
    // Under nohup a hang-up must stay ignored.
    if (number != SIGHUP || inherited.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
  }
  // So that a limit on file size fails a write, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

void run(std::span<char*> argv) {
  using namespace tracta::app;
  const std::vector<Command> commands = all_commands();
  std::optional<Invocation> invocation =
      parse_command_line(command_groups(), commands, common_parameters(), argv);
  if (!invocation) return;
  const auto body = invocation->command->run;
  const tracta::DeviceScope devices;
  Session session(std::move(*invocation), interrupted);
  const auto job = [&] {
    body(session);
    session.finish();
  };
  tracta::watch_inputs(job, &interrupted);
}

int fail(const char* message, int status, const char* what_stays = "no output was changed") {
  if (caught_signal != 0) {
    if (caught_signal != SIGPIPE) std::fprintf(stderr, "tracta: interrupted; %s.\n", what_stays);
    // Dying of the signal tells a calling shell loop to stop too.
    die_of(caught_signal);
  }
  std::fprintf(stderr, "tracta: error: %s\n", message);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  catch_signals();
  try {
    run({argv, static_cast<std::size_t>(argc)});
    return 0;
  } catch (const tracta::UsageError& error) {
    return fail(error.what(), kExitWrongUsage);
  } catch (const tracta::mri::StudyCancelled& error) {
    return fail(error.what(), kExitUnusable,
                "the finished scans are kept, and the same command does the rest");
  } catch (const std::bad_alloc&) {
    return fail("out of memory. Raise the limit on memory, or use a larger machine.", kExitUnusable);
  } catch (const std::exception& error) {
    return fail(error.what(), kExitUnusable);
  }
}
