// What `Execution::device` means for one job.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/device/device.hpp"
#include "tracta/execution.hpp"

namespace tracta {

/// The two ways in which the host runs a computation.
enum class CpuBackend { simd, reference };

/// As `--device` spells it.
std::string_view device_name(CpuBackend backend);

/// Who shares a job: the host, some devices, or both.
struct Placement {
  std::optional<CpuBackend> host;
  std::vector<std::shared_ptr<Device>> devices;
  /// `auto` chose the devices, so the CPU may take over from them.
  bool is_automatic = false;

  /// As `--device` spells each.
  std::vector<std::string> names() const;
};

bool is_automatic(const Execution& execution);

/// Opens the devices that `execution.device` names. Throws UsageError for a wrong word, and DeviceError for
/// a device that cannot be used. `core_seconds` is about how long one CPU core would take over the job:
/// `auto` goes by it, and with 0 it always takes the CPU.
Placement place_job(const Execution& execution, double core_seconds = 0);

/// Runs `job` where `place_job` puts it. If a device that `auto` chose fails, warns, and calls `job` again
/// for the CPU.
void run_placed(const Execution& execution, double core_seconds,
                const std::function<void(const Placement&)>& job);

}  // namespace tracta
