#pragma once

#include <span>
#include <string>

#include "base/core/failure.hpp"

namespace tracta {

/// The text with each of these paths cut down to its last part.
std::string without_folders(std::string text, std::span<const Path> files);

}  // namespace tracta
