#pragma once

#include <vector>

#include "base/core/failure.hpp"
#include "tracta/fibres.hpp"

namespace tracta::mri {

/// One `x y z` a line, in world RAS millimetres.
std::vector<Point> read_points(const Path& path);

}  // namespace tracta::mri
