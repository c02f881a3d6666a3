#pragma once

#include <filesystem>
#include <string_view>

#include "tracta/error.hpp"

namespace tracta {

using Path = std::filesystem::path;

/// Reads "FILE: cause. Cure." Give both parts without a full stop.
Error file_error(const Path& file, std::string_view cause, std::string_view cure);

/// The same for a failed system call. `action` completes "cannot ...".
Error system_error(const Path& file, std::string_view action, int error_number);

/// For a file that ends before its header says it does, or whose bytes make no sense.
Error damaged_file_error(const Path& file, std::string_view cause);

}  // namespace tracta
