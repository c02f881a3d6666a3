#pragma once

#include <vector>

#include "base/core/failure.hpp"

namespace tracta::picture {

/// Seconds, a frame a line, finite and never falling. In a wider table they are the column `time_s`.
std::vector<double> read_timestamps(const Path& path);

}  // namespace tracta::picture
