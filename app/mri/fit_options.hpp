// The options of the mask, the fit and its maps, for every command that fits a scan.
#pragma once

#include "app/cli/session.hpp"
#include "mri/pipeline/map_files.hpp"
#include "mri/pipeline/tensor_input.hpp"

namespace tracta::app {

/// The argument DWI.
Parameter scan_parameter();

/// --mask, --method and --bmax.
Parameters fit_parameters();
/// --fix-gradients and --no-fix-gradients.
Parameters table_check_parameters();
mri::TableCheck table_check(const Arguments& arguments);
/// With the defaults for those that the command lacks.
mri::FitSettings fit_settings(const Arguments& arguments);
mri::Scan load_scan(const Arguments& arguments, const mri::FitSettings& settings, mri::Job& job);

/// --maps, --format and --tensor-layout.
Parameters map_parameters();
mri::MapChoice map_choice(const Arguments& arguments);
mri::MapFormat map_format(const Arguments& arguments);

/// Of a command that takes a tensor image, or a scan to fit first.
Parameters tensor_input_parameters();
/// Adds any fit to the summary.
mri::TensorInput load_tensor_input(Session& session, const mri::ImageHeader& header, mri::Job& job);

}  // namespace tracta::app
