#pragma once

#include <functional>
#include <string>

#include "base/device/placement.hpp"
#include "mri/dti/fit_backends.hpp"

namespace tracta::mri {

struct FitOutcome {
  std::size_t voxels_fitted = 0;
  std::string device;
};

/// Fits `count` voxels from `first`, and returns how many got a tensor.
using FitRange = std::function<std::size_t(std::size_t first, std::size_t count)>;

/// Shares the scan among the placement's devices. If the host is placed too, `on_host` does its chunks.
FitOutcome fit_on_devices(const FitJob& job, const Placement& placement, const FitRange& on_host,
                          const Execution& execution);

}  // namespace tracta::mri
