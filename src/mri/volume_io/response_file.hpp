// MRtrix3's text files of a tissue's response, and of directions.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/core/failure.hpp"
#include "tracta/fod.hpp"

namespace tracta::mri {

struct ResponseFile {
  Response response;
  /// From the comment `# Shells:`, if it gives one for each row.
  std::vector<double> b_values;
};

ResponseFile read_response(const Path& path);
/// With every digit.
std::string format_response(const ResponseFile& file);

/// Unit vectors, from rows of `x y z`, or of an azimuth and an angle from z in radians.
std::vector<Vec3> read_directions(const Path& path);

}  // namespace tracta::mri
