#pragma once

#include "tracta/fod.hpp"

namespace tracta::mri {

/// Those that `fit_fods` would use: the given ones, or else estimates, cut down to what its method takes.
std::vector<Response> responses_for(const Dwi& dwi, const FodOptions& options, const Execution& execution);

}  // namespace tracta::mri
