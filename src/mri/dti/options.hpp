#pragma once

#include <array>

#include "base/core/option_table.hpp"
#include "tracta/dti.hpp"

namespace tracta::mri {

/// In the order of FitMethod.
inline constexpr std::array<std::string_view, 3> kFitMethodNames{"ols", "wls", "iwls"};

/// All but the maps and the mask.
OptionTable<FitOptions> fit_option_table();

}  // namespace tracta::mri
