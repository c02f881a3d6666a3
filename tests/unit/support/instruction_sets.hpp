// For computations that run on the host alone.
#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <random>
#include <span>
#include <vector>

#include "base/device/host.hpp"

namespace tracta::testing {

/// Calls `body` with the SIMD backend, once for each instruction set that the machine has.
template <class Body>
void on_each_instruction_set(Body body, unsigned threads = 1) {
  const Execution execution{.device = "cpu", .threads = threads};
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body(Host(execution));
    hwy::SetSupportedTargetsForTest(0);
  }
}

inline Host reference_host() {
  static const Execution execution{.device = "reference", .threads = 1};
  return Host(execution);
}

template <class Body>
void on_each_host(Body body) {
  body(reference_host());
  on_each_instruction_set(body);
}

inline std::vector<float> normal_values(std::size_t count, std::mt19937& random, float mean = 0,
                                        float sd = 1) {
  std::vector<float> values(count);
  std::normal_distribution<float> normal(mean, sd);
  for (float& value : values) value = normal(random);
  return values;
}

/// A NaN makes it NaN.
inline double rms_difference(std::span<const float> a, std::span<const float> b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (double{a[i]} - b[i]) * (double{a[i]} - b[i]);
  return std::sqrt(sum / static_cast<double>(a.size()));
}

}  // namespace tracta::testing
