#pragma once

#include "viewer/server/server.hpp"

namespace tracta::viewer {

/// The files of one folder of viewer/page and those of its `common` folder, which are all in the
/// executable, and the route by which the page learns that the server is still there.
Routes page_routes(std::string_view folder);

}  // namespace tracta::viewer
