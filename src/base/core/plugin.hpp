#pragma once

#include <string_view>

#include "base/core/failure.hpp"

namespace tracta {

/// That of the program or the shared library that holds this code, with every link followed.
Path folder_of_this_code();

/// The address of `symbol` in the plug-in `file`, which lies beside the program or the shared library that
/// holds this code. It is never unloaded, since its objects and exceptions outlive the call. Where it cannot
/// be loaded, the error names `purpose`, such as "the viewer's server", and gives `cure`.
void* plugin_symbol(const char* file, const char* symbol, std::string_view purpose, std::string_view cure);

}  // namespace tracta
