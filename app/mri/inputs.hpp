// What the command line names, as mri/pipeline takes it.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "app/cli/session.hpp"
#include "mri/pipeline/inputs.hpp"
#include "mri/pipeline/scan_input.hpp"
#include "mri/volume_io/region_text.hpp"

namespace tracta::app {

/// It keeps what it reads from being replaced, and adds its stages' times to the session's.
mri::Job job_of(Session& session);
void tell(Session& session, const mri::Summary& summary);

std::optional<std::string> given_text(const Arguments& arguments, std::string_view option);
std::optional<Path> given_path(const Arguments& arguments, std::string_view option);
/// Every value of an option that repeats.
std::vector<mri::RegionSource> region_sources(const Arguments& arguments, std::string_view option);

/// --series, --bval, --bvec and --grad.
Parameters gradient_parameters();
mri::GradientSource gradient_source(const Arguments& arguments);

std::optional<std::int64_t> given_series(const Arguments& arguments);

/// Of the argument with this name, which may be DICOM.
mri::ImageHeader load_scan_header(const Arguments& arguments, std::string_view name, mri::Job& job);

mri::ImageHeader load_header(Session& session, const Path& path);

}  // namespace tracta::app
