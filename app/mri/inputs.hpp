// Loads what the command line names, and keeps every file that it reads from being replaced.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "app/cli/session.hpp"
#include "mri/volume_io/gradient_files.hpp"
#include "mri/volume_io/image_header.hpp"
#include "mri/volume_io/region_text.hpp"
#include "tracta/diffusion.hpp"
#include "tracta/fibres.hpp"
#include "tracta/region.hpp"

namespace tracta::app {

mri::ImageHeader load_header(Session& session, const Path& path);
Image load_image(Session& session, const mri::ImageHeader& header);
Image load_image(Session& session, const Path& path);

/// --bval, --bvec and --grad.
Parameters gradient_parameters();
/// Whether the user, the header or the files beside it offer a gradient table.
bool has_gradients(const Session& session, const mri::ImageHeader& header);
/// Refuses a table that does not fit the scan.
mri::GradientTable load_gradients(Session& session, const mri::ImageHeader& header);
/// Also refuses a table that cannot determine a tensor, within any --bmax.
Dwi load_dwi(Session& session, const mri::ImageHeader& header, const mri::GradientTable& table);
Dwi load_dwi(Session& session, const mri::ImageHeader& header);

Region load_region(Session& session, std::string_view text);
/// Every value of an option that repeats.
std::vector<Region> load_regions(Session& session, std::string_view option);

std::vector<Point> load_points(Session& session, const Path& path);

}  // namespace tracta::app
