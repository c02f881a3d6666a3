// Which map belongs to which file of fibres, when the files are of several subjects.
#pragma once

#include <string>

#include "base/core/failure.hpp"

namespace tracta::mri {

/// The path with the fibres' own folder in place of each {folder}.
Path in_folder_of(const Path& fibres, std::string path);

/// The image that `map` names for these fibres, where {folder} stands for their own folder. Without
/// {folder}, it refuses a map that seems to be another subject's, because the fibres have their own.
Path map_for_fibres(const Path& fibres, std::string map);

}  // namespace tracta::mri
