// The ends of file names, which the tables of formats list without their dots, as in "nii.gz nii".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/core/failure.hpp"

namespace tracta {

/// Whether the name ends in one of them, in any letter case.
bool has_suffix(const Path& path, std::string_view suffixes);

Path without_gz(const Path& path);

/// Such as ".nii.gz, .nii or .nrrd".
std::string suffixes_in_words(const std::vector<std::string>& suffixes);

}  // namespace tracta
