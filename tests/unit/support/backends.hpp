// One test body runs on every backend of a computation.
#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "support/devices.hpp"
#include "tracta/execution.hpp"

namespace tracta::testing {

struct Backend {
  std::string name;
  std::string device;
  /// The only instruction set that Highway may use, or 0 for its own choice.
  std::int64_t simd_target = 0;
};

inline void PrintTo(const Backend& backend, std::ostream* out) { *out << backend.name; }

inline std::vector<Backend> every_backend() {
  std::vector<Backend> backends{{"reference", "reference"}};
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets())
    backends.push_back({hwy::TargetName(target), "cpu", target});
  for (const std::string& device : tested_devices()) backends.push_back({test_name_of(device), device});
  return backends;
}

class BackendTest : public ::testing::TestWithParam<Backend> {
 protected:
  BackendTest() { hwy::SetSupportedTargetsForTest(GetParam().simd_target); }
  ~BackendTest() override { hwy::SetSupportedTargetsForTest(0); }

  static Execution execution(unsigned threads = 1) {
    return {.device = GetParam().device, .threads = threads};
  }
};

}  // namespace tracta::testing

#define TRACTA_TEST_ON_EVERY_BACKEND(Suite)                                                    \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::ValuesIn(::tracta::testing::every_backend()), \
                           ::testing::PrintToStringParamName())
