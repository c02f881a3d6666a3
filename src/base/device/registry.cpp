#include "base/device/registry.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "base/core/progress.hpp"

namespace tracta {
namespace {

struct OpenDevices {
  std::mutex mutex;
  std::map<std::pair<Api, std::size_t>, std::shared_ptr<Device>> devices;
};

OpenDevices& open_devices() {
  static OpenDevices& open = *new OpenDevices;
  return open;
}

Discovery timed_discovery(Discovery (*find)()) {
  const Stopwatch stopwatch;
  Discovery discovery = find();
  discovery.seconds = stopwatch.seconds();
  return discovery;
}

const FoundDevice& usable_device(Api api, std::size_t index) {
  const std::string name = fmt::format("{}:{}", api_name(api), index);
  const Discovery& discovery = discover(api);
  if (discovery.obstacle) throw DeviceError(name, discovery.obstacle.cause, discovery.obstacle.cure);
  if (index >= discovery.devices.size()) {
    throw DeviceError(name, "there is no such device; the last is " + discovery.devices.back().info.name,
                      "Choose one of `tracta devices`");
  }
  const FoundDevice& found = discovery.devices[index];
  if (found.obstacle) throw DeviceError(found.info.label(), found.obstacle.cause, found.obstacle.cure);
  return found;
}

}  // namespace

const Discovery& discover(Api api) {
  if (api == Api::cuda) {
    static const Discovery cuda_devices = timed_discovery(discover_cuda);
    return cuda_devices;
  }
  static const Discovery opencl_devices = timed_discovery(discover_opencl);
  return opencl_devices;
}

std::shared_ptr<Device> open_device(Api api, std::size_t index) {
  const FoundDevice& found = usable_device(api, index);
  OpenDevices& open = open_devices();
  const std::scoped_lock lock(open.mutex);
  const std::pair key{api, index};
  if (!open.devices.contains(key)) {
    const Stopwatch stopwatch;
    std::unique_ptr<DeviceBackend> backend = found.open();
    open.devices[key] =
        std::make_shared<Device>(found.info, std::move(backend), discover(api).seconds + stopwatch.seconds());
  }
  return open.devices.at(key);
}

std::vector<std::shared_ptr<Device>> opened_devices() {
  OpenDevices& open = open_devices();
  const std::scoped_lock lock(open.mutex);
  std::vector<std::shared_ptr<Device>> devices;
  devices.reserve(open.devices.size());
  for (const auto& [key, device] : open.devices) devices.push_back(device);
  return devices;
}

void close_devices() {
  OpenDevices& open = open_devices();
  const std::scoped_lock lock(open.mutex);
  open.devices.clear();
}

}  // namespace tracta
