#pragma once

#include "base/device/placement.hpp"

namespace tracta {

/// For a computation that has no kernel, and so runs on the host whatever device is named.
CpuBackend choose_cpu_backend(const Execution& execution);

}  // namespace tracta
