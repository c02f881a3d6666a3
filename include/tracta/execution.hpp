#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace [[gnu::visibility("default")]] tracta {

/// Where and how a job runs. The callbacks may come from any of the job's threads, one at a time.
struct Execution {
  /// `auto`, `cpu`, `reference`, `opencl[:N]`, `cuda[:N]`, `all`, or a list with commas.
  std::string device = "auto";
  /// 0 means every core that the process may use. Results never depend on it.
  unsigned threads = 0;
  /// `total` is 0 where it is not known.
  std::function<void(std::string_view stage, std::uint64_t done, std::uint64_t total)> on_progress;
  std::function<void(std::string_view message)> on_warning;
  /// Once this is true the job throws `Cancelled`.
  const std::atomic<bool>* cancel = nullptr;
};

}  // namespace tracta
