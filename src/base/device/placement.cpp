#include "base/device/placement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/core/threads.hpp"
#include "base/device/registry.hpp"

namespace tracta {
namespace {

/// Loading a driver, making a context and pinning memory are allowed this long. `tracta bench` measures it.
constexpr double kGpuStartSeconds = 1;

struct DeviceAddress {
  Api api;
  std::size_t index;
};

UsageError wrong_device_word(std::string_view text) {
  return UsageError{
      fmt::format("--device takes auto, cpu, reference, opencl[:N], cuda[:N] or all, or a list of cpu and "
                  "devices such as "
                  "cuda:0,cuda:1; not {}.",
                  excerpt(text))};
}

std::optional<DeviceAddress> parse_address(std::string_view word) {
  const std::vector<std::string_view> parts = split(word, ':');
  const std::int64_t index = parts.size() == 1 ? 0 : parse_integer(parts.back()).value_or(-1);
  if (parts.size() > 2 || index < 0) return std::nullopt;
  for (const Api api : {Api::cuda, Api::opencl}) {
    if (parts.front() == api_name(api)) return DeviceAddress{api, static_cast<std::size_t>(index)};
  }
  return std::nullopt;
}

Placement on_devices(const std::vector<DeviceAddress>& addresses) {
  Placement placement;
  for (const auto& [api, index] : addresses) {
    std::shared_ptr<Device> device = open_device(api, index);
    if (std::ranges::count(placement.devices, device) == 0) placement.devices.push_back(std::move(device));
  }
  return placement;
}

/// Every word is checked before any device is opened.
Placement place_on_list(std::string_view list) {
  std::vector<DeviceAddress> addresses;
  bool has_cpu = false;
  for (const std::string_view piece : split(list, ',')) {
    const std::string_view word = trimmed(piece);
    if (const std::optional<DeviceAddress> address = parse_address(word)) {
      addresses.push_back(*address);
    } else if (word == device_name(CpuBackend::simd)) {
      has_cpu = true;
    } else {
      throw wrong_device_word(list);
    }
  }
  Placement placement = on_devices(addresses);
  if (has_cpu) placement.host = CpuBackend::simd;
  return placement;
}

/// Adds those of an API's devices that are wanted, and warns of any that is there but cannot be used.
template <class Wanted>
void add_usable(Api api, const Execution& execution, std::vector<DeviceAddress>& addresses, Wanted wanted) {
  const auto warn_of = [&](std::string_view name, const Obstacle& obstacle) {
    warn(execution, fmt::format("{} is not used: {}. {}.", name, obstacle.cause, obstacle.cure));
  };
  const Discovery& discovery = discover(api);
  if (discovery.obstacle && !discovery.obstacle.is_absence) warn_of(api_name(api), discovery.obstacle);
  for (std::size_t index = 0; index < discovery.devices.size(); ++index) {
    const FoundDevice& found = discovery.devices[index];
    if (!wanted(found.info)) continue;
    if (found.obstacle) {
      warn_of(found.info.label(), found.obstacle);
    } else {
      addresses.push_back({api, index});
    }
  }
}

bool is_gpu(const DeviceInfo& info) { return info.is_gpu; }

Placement place_on_all(const Execution& execution) {
  std::vector<DeviceAddress> addresses;
  add_usable(Api::cuda, execution, addresses, is_gpu);
  const bool has_cuda = !addresses.empty();
  add_usable(Api::opencl, execution, addresses,
             [&](const DeviceInfo& info) { return info.is_gpu && !(info.is_nvidia && has_cuda); });
  if (addresses.empty()) add_usable(Api::opencl, execution, addresses, std::not_fn(is_gpu));
  return addresses.empty() ? Placement{CpuBackend::simd} : on_devices(addresses);
}

void warn_of_move(const Execution& execution, const DeviceError& error) {
  warn(execution, fmt::format("moving to the CPU, because of {}", error.what()));
}

Placement place_automatically(const Execution& execution, double core_seconds) {
  // By the machine's cores, not `execution.threads`, on which no result may depend.
  if (core_seconds / thread_count({}) <= kGpuStartSeconds) return {CpuBackend::simd};
  std::vector<DeviceAddress> gpus;
  add_usable(Api::cuda, execution, gpus, is_gpu);
  if (gpus.empty()) add_usable(Api::opencl, execution, gpus, is_gpu);
  if (gpus.empty()) return {CpuBackend::simd};
  try {
    return {.devices = {open_device(gpus.front().api, gpus.front().index)}, .is_automatic = true};
  } catch (const DeviceError& error) {
    warn_of_move(execution, error);
    return {CpuBackend::simd};
  }
}

}  // namespace

std::string_view device_name(CpuBackend backend) { return backend == CpuBackend::simd ? "cpu" : "reference"; }

std::vector<std::string> Placement::names() const {
  std::vector<std::string> all;
  all.reserve(devices.size() + 1);
  for (const std::shared_ptr<Device>& device : devices) all.push_back(device->info().name);
  if (host) all.emplace_back(device_name(*host));
  return all;
}

bool is_automatic(const Execution& execution) { return lower_case(trimmed(execution.device)) == "auto"; }

Placement place_job(const Execution& execution, double core_seconds) {
  if (is_automatic(execution)) return place_automatically(execution, core_seconds);
  const std::string choice = lower_case(trimmed(execution.device));
  if (choice == "all") return place_on_all(execution);
  if (choice == device_name(CpuBackend::reference)) return {CpuBackend::reference};
  return place_on_list(choice);
}

void run_placed(const Execution& execution, double core_seconds,
                const std::function<void(const Placement&)>& job) {
  const Placement placement = place_job(execution, core_seconds);
  try {
    job(placement);
  } catch (const DeviceError& error) {
    if (!placement.is_automatic) throw;
    warn_of_move(execution, error);
    job({CpuBackend::simd});
  }
}

}  // namespace tracta
