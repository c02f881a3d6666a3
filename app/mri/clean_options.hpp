// The options that say how a scan was acquired, for every command that cleans one.
#pragma once

#include <optional>

#include "app/cli/session.hpp"
#include "mri/pipeline/clean_settings.hpp"

namespace tracta::app {

/// --reverse, --phase-encode, --readout, --slice-axis and --mask.
Parameters acquisition_parameters();
/// With every step.
mri::CleanSettings acquisition_settings(const Arguments& arguments);
/// Empty also for `none`.
std::optional<Path> given_reverse(const Arguments& arguments);

}  // namespace tracta::app
