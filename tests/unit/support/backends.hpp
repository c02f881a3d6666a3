// One test body runs on every form of a computation.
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

struct Form {
  std::string name;
  std::string device;
  /// The only instruction set that Highway may use, or 0 for its own choice.
  std::int64_t simd_target = 0;
};

inline void PrintTo(const Form& form, std::ostream* out) { *out << form.name; }

inline std::vector<Form> every_form() {
  std::vector<Form> forms{{"reference", "reference"}};
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets())
    forms.push_back({hwy::TargetName(target), "cpu", target});
  for (const std::string& device : tested_devices()) forms.push_back({test_name_of(device), device});
  return forms;
}

class FormTest : public ::testing::TestWithParam<Form> {
 protected:
  FormTest() { hwy::SetSupportedTargetsForTest(GetParam().simd_target); }
  ~FormTest() override { hwy::SetSupportedTargetsForTest(0); }

  static Execution execution(unsigned threads = 1) {
    return {.device = GetParam().device, .threads = threads};
  }
};

}  // namespace tracta::testing

#define TRACTA_TEST_ON_EVERY_FORM(Suite)                                                    \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::ValuesIn(::tracta::testing::every_form()), \
                           ::testing::PrintToStringParamName())
