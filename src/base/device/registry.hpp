// The machine's devices. A driver is loaded on first use. A device takes a large part of a second to start,
// so once opened it serves every later job of the process.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "base/device/device.hpp"

namespace tracta {

enum class Api { cuda, opencl };

inline std::string_view api_name(Api api) { return api == Api::cuda ? "cuda" : "opencl"; }

const Discovery& discover(Api api);

/// Throws DeviceError where the device is missing or cannot be used.
std::shared_ptr<Device> open_device(Api api, std::size_t index);

/// The devices that are open.
std::vector<std::shared_ptr<Device>> opened_devices();

/// Each closes once its last user lets go. Call it before `main` returns, or not at all: by the time that
/// static objects are destroyed, the drivers may have shut down.
void close_devices();

/// Calls `close_devices` as it goes.
struct DeviceScope {
  DeviceScope() = default;
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() { close_devices(); }
};

}  // namespace tracta
