// What the commands that read fibre files share.
#pragma once

#include <memory>
#include <string_view>

#include "app/cli/session.hpp"
#include "mri/tract_io/fibre_copy.hpp"
#include "mri/tracts/batches.hpp"
#include "mri/tracts/selection.hpp"

namespace tracta::app {

/// --vtk-space, for every command that reads fibres.
Parameter vtk_space_parameter();
std::optional<mri::VtkSpace> given_vtk_space(const Session& session);

Parameter vtk_version_parameter();

/// The argument IN, and --vtk-space.
Parameters fibre_input_parameters(bool repeats);
/// -o, --reference and --vtk-version.
Parameters fibre_output_parameters();

/// Whether the command's result depends on where the fibres lie, as their lengths do not.
enum class FibreAxes { matter, do_not_matter };

/// Keeps the file from being replaced.
std::unique_ptr<mri::FibreReader> open_fibre_input(Session& session, const Path& path,
                                                   FibreAxes axes = FibreAxes::matter);

/// The file's fibres, to be measured, with progress shown under the name `stage`, which must outlive the
/// source.
mri::FibreSource fibre_source(Session& session, const Path& path, std::string_view stage,
                              FibreAxes axes = FibreAxes::matter);

/// Writes the fibres of IN to -o, with their data. With a selection, only those
/// that it keeps. Fills in the summary.
void copy_fibres(Session& session, OutputFile& output, const mri::FibreSelection* selection = nullptr,
                 mri::CarriedWeights* weights = nullptr);
/// The same for several files, among which shards must make whole runs.
void merge_fibres(Session& session, OutputFile& output);

/// Checks the name that -o gives, and makes the file.
OutputFile& create_fibre_output(Session& session);

/// The option --weights, for a command that reads one file of fibres.
Parameter weights_parameter();
/// Null without that option.
std::unique_ptr<mri::GivenWeights> given_weights(Session& session);
/// Makes the file that this option names, unless its name is that of fibres.
OutputFile& create_weights_output(Session& session, std::string_view option);

}  // namespace tracta::app
