// What `tracta info` tells of a NIfTI or NRRD image.
#pragma once

#include <array>
#include <vector>

#include "app/cli/info_table.hpp"
#include "tracta/geometry.hpp"

namespace tracta::app {

void describe_image(Session& session, InfoTable& info, const Path& path);

void add_shells(InfoTable& info, const std::vector<double>& b_values);
/// The lowest and the highest corner, in world RAS millimetres.
void add_extent(InfoTable& info, const std::array<Vec3, 2>& bounds);

}  // namespace tracta::app
