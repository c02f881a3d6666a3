#include <fmt/format.h>

#include "app/commands.hpp"
#include "app/tools/selftest_list.hpp"

namespace tracta::app {
namespace {

/// Returns the names of the answers that came out wrong.
std::vector<std::string> test_device(Session& session, const std::string& device) {
  const Execution execution = execution_on(session, device);
  std::vector<std::string> wrong;
  for (const SelfTests& selftests : all_selftests()) {
    for (const KnownAnswer& answer : selftests.known_answers) {
      const double error = answer.error(execution);
      const bool passed = error <= answer.tolerance;
      if (!passed) wrong.push_back(answer.name);
      print_row(session, fmt::format("{:<11}{:<34}{:<7}error {:.1e}, allowed {:.0e}", device, answer.name,
                                     passed ? "ok" : "WRONG", error, answer.tolerance));
      session.summary()["tests"].push_back(
          {{"device", device}, {"name", answer.name}, {"error", error}, {"tolerance", answer.tolerance}});
    }
  }
  return wrong;
}

void run_selftest(Session& session) {
  const std::vector<std::string> devices = devices_under_test(session);
  std::vector<std::string> failures;
  for (const std::string& device : devices) {
    try {
      const std::vector<std::string> wrong = test_device(session, device);
      if (wrong.empty()) continue;
      failures.push_back(
          fmt::format("{}: wrong answers for {}. Do not trust it: update its driver, or use another device.",
                      device, fmt::join(wrong, "; ")));
    } catch (const DeviceError& error) {
      failures.emplace_back(error.what());
    }
  }
  if (!failures.empty()) throw Error(fmt::format("{}", fmt::join(failures, "\n")));
  session.summary()["device"] = fmt::format("{}", fmt::join(devices, ","));
  session.say(fmt::format("Every known answer was reproduced on {}.", fmt::join(devices, ", ")));
}

}  // namespace

Command selftest_command() {
  return {"selftest",
          "Make a device reproduce known answers; without --device, every usable one",
          "tracta selftest --device cuda",
          {},
          run_selftest};
}

}  // namespace tracta::app
