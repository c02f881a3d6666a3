#include "base/device/opencl_api.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/core/text.hpp"
#include "base/device/dialect.h"

namespace tracta {
namespace {

constexpr cl_uint kNvidiaVendor = 0x10DE;
/// OpenCL does not say how many threads a compute unit holds. GPUs hold up to about this many.
constexpr std::size_t kThreadsPerGpuUnit = 2048;

/// Puts back the program's signal handlers. A driver built on LLVM replaces them as it starts, with ones that
/// let a second signal kill the program before it has removed its partial files.
class KeptSignalHandlers {
 public:
  KeptSignalHandlers() {
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], nullptr, &handlers_[i]);
  }
  ~KeptSignalHandlers() {
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &handlers_[i], nullptr);
  }

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
  std::array<struct sigaction, kSignals.size()> handlers_{};
};

std::string opencl_cause(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE:
      return "the device is not available (CL_DEVICE_NOT_AVAILABLE)";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      return "out of memory (CL_MEM_OBJECT_ALLOCATION_FAILURE)";
    case CL_OUT_OF_RESOURCES:
      return "out of resources, or the device was lost (CL_OUT_OF_RESOURCES)";
    case CL_OUT_OF_HOST_MEMORY:
      return "out of host memory (CL_OUT_OF_HOST_MEMORY)";
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      return "a transfer or a kernel failed (CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)";
    default:
      return fmt::format("OpenCL error {}", status);
  }
}

template <class Value>
Value device_value(cl_device_id device, cl_device_info which) {
  Value value{};
  opencl().clGetDeviceInfo(device, which, sizeof value, &value, nullptr);
  return value;
}

std::string device_text(cl_device_id device, cl_device_info which) {
  return std::string(trimmed(cl_text(opencl().clGetDeviceInfo, device, which)));
}

/// All that a clGet...IDs function lists.
template <class Id, class Query, class... Arguments>
std::vector<Id> cl_list(Query* query, Arguments... arguments) {
  cl_uint count = 0;
  if (query(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  if (query(arguments..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

ClTarget describe_opencl_device(cl_platform_id platform, cl_device_id device) {
  const std::string platform_name = cl_text(opencl().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  ClTarget target{.device = device,
                  .is_oclgrind = platform_name == "Oclgrind",
                  .runs_one_launch_at_a_time = platform_name == "Portable Computing Language"};
  DeviceInfo& info = target.info;
  info.model = device_text(device, CL_DEVICE_NAME);
  info.driver = platform_name + " " + device_text(device, CL_DRIVER_VERSION);
  info.is_gpu = (device_value<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) == 0;
  info.is_nvidia = device_value<cl_uint>(device, CL_DEVICE_VENDOR_ID) == kNvidiaVendor;
  info.memory_bytes = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.largest_buffer_bytes = device_value<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info.threads = device_value<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS) *
                 (info.is_gpu ? kThreadsPerGpuUnit : 2 * GROUP_SIZE);
  info.takes_many_queues = !target.is_oclgrind;
  return target;
}

Obstacle opencl_obstacle(cl_device_id device) {
  constexpr auto kCure = "Update its driver, or choose another of `tracta devices`";
  const std::string version = device_text(device, CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) {
    return {"its driver is too old: it offers " + version + ", and the kernels need OpenCL 1.2", kCure};
  }
  if (device_value<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_FALSE) return {"it is not available", kCure};
  if (device_value<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) {
    return {"its driver has no compiler", kCure};
  }
  if (device_value<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) == CL_FALSE) return {"it is big-endian", kCure};
  if (device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE) < GROUP_SIZE) {
    return {fmt::format("it cannot run groups of {} threads", GROUP_SIZE), kCure};
  }
  return {};
}

}  // namespace

const OpenClApi& opencl() {
  static const OpenClApi& api = *new OpenClApi;
  return api;
}

void ClTarget::check(cl_int status, std::string_view action) const {
  if (status == CL_SUCCESS) return;
  const bool lacks_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
  throw DeviceError(info.label(), fmt::format("cannot {}: {}", action, opencl_cause(status)),
                    lacks_memory ? kCureForMemory : kCureForFault);
}

Discovery discover_opencl() {
  const KeptSignalHandlers handlers;
  if (!opencl().library.failure().empty()) {
    return {.obstacle = {"there is no OpenCL 1.2 loader (" + opencl().library.failure() + ")",
                         "Install ocl-icd-libopencl1 and the device's OpenCL driver", true}};
  }
  std::vector<ClTarget> targets;
  for (cl_platform_id platform : cl_list<cl_platform_id>(opencl().clGetPlatformIDs)) {
    for (cl_device_id device : cl_list<cl_device_id>(opencl().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      targets.push_back(describe_opencl_device(platform, device));
    }
  }
  if (targets.empty()) {
    return {.obstacle = {"no OpenCL driver offers a device",
                         "Install the device's OpenCL driver, or choose another of `tracta devices`", true}};
  }
  // So that a bare `opencl` means a GPU wherever there is one.
  std::ranges::stable_partition(targets, [](const ClTarget& target) { return target.info.is_gpu; });
  Discovery discovery;
  for (ClTarget& target : targets) {
    target.info.name = fmt::format("opencl:{}", discovery.devices.size());
    discovery.devices.push_back(
        {target.info, opencl_obstacle(target.device), [target] { return open_opencl_device(target); }});
  }
  return discovery;
}

}  // namespace tracta
