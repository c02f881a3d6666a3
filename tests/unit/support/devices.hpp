#pragma once

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "base/core/text.hpp"

namespace tracta::testing {

/// The values of `--device` on which the kernels are tested: the words of TRACTA_TEST_DEVICES, or else the
/// first OpenCL device. One that cannot be used fails its tests.
inline std::vector<std::string> tested_devices() {
  const char* const chosen = std::getenv("TRACTA_TEST_DEVICES");
  const auto names = words(chosen != nullptr ? chosen : "opencl:0");
  return {names.begin(), names.end()};
}

/// The end of a test's name, by which tests/devices.cmake picks the tests that use a device.
inline std::string test_name_of(std::string device) {
  std::ranges::replace_if(device, [](char letter) { return letter == ':' || letter == ','; }, '_');
  return "device_" + device;
}

/// While it lives, a device's chunks hold at most this many items.
class ChunkLimit {
 public:
  explicit ChunkLimit(std::size_t items) { setenv(kName, std::to_string(items).c_str(), 1); }
  ~ChunkLimit() { unsetenv(kName); }

 private:
  static constexpr const char* kName = "TRACTA_CHUNK_ITEMS";
};

}  // namespace tracta::testing
