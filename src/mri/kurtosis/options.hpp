#pragma once

#include "base/core/option_table.hpp"
#include "tracta/kurtosis.hpp"

namespace tracta::mri {

/// All but the mask.
OptionTable<KurtosisOptions> kurtosis_option_table();

}  // namespace tracta::mri
