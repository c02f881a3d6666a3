#pragma once

#include <cstdint>

#include "base/core/option_table.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {

struct BundleOptions {
  Algorithm algorithm = Algorithm::tensor;
  /// For each bundle.
  std::uint64_t seeds = 5000;
};

OptionTable<BundleOptions> bundle_option_table();

}  // namespace tracta::mri
