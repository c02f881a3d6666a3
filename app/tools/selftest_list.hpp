// What `selftest` and `bench` share.
#pragma once

#include <string>
#include <vector>

#include "app/cli/session.hpp"
#include "base/device/selftest.hpp"

namespace tracta::app {

/// Every workload's. A new one adds itself here. `gpu_memory_bytes` is of the smallest GPU that is to be
/// timed.
std::vector<SelfTests> all_selftests(std::uint64_t gpu_memory_bytes = 0);

/// Each that `--device` names. For `auto`, the CPU and every usable device.
std::vector<std::string> devices_under_test(const Session& session);

/// The session's, on that device and without progress bars.
Execution execution_on(const Session& session, std::string device);

/// Prints a line of a table, unless `--json` has standard output.
void print_row(const Session& session, std::string_view row);

}  // namespace tracta::app
