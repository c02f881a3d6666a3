// What the commands that read fibre files share.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "app/cli/session.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/tracts/batches.hpp"
#include "mri/tracts/selection.hpp"

namespace tracta::app {

/// The argument IN.
Parameter fibre_input_parameter(bool repeats);
/// -o, --reference and --vtk-version.
Parameters fibre_output_parameters();

/// Keeps the file from being replaced.
std::unique_ptr<mri::FibreReader> open_fibre_input(Session& session, const Path& path);

/// The file's fibres, with progress shown under the name `stage`, which must outlive the source.
mri::FibreSource fibre_source(Session& session, const Path& path, std::string_view stage);

/// Writes the fibres of every IN to -o, in order and with their data. With a selection, only those
/// that it keeps. Fills in the summary.
void copy_fibres(Session& session, OutputFile& output, const mri::FibreSelection* selection = nullptr);

/// Checks the name that -o gives, and makes the file.
OutputFile& create_fibre_output(Session& session);

}  // namespace tracta::app
