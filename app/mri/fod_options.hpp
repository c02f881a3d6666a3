// The options of deconvolution, for every command that may deconvolve a scan.
#pragma once

#include "app/cli/session.hpp"
#include "mri/pipeline/fod_input.hpp"

namespace tracta::app {

/// --mask, --method, --response and --directions, and those of the gradient table.
Parameters fod_parameters();
/// With the defaults for those that the command lacks.
mri::FodSettings fod_settings(const Arguments& arguments);

}  // namespace tracta::app
