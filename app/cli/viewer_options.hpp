// What the commands that serve a page share.
#pragma once

#include "app/cli/session.hpp"
#include "viewer/server/server.hpp"

namespace tracta::app {

/// The options --port and --no-browser.
Parameters viewer_parameters();

/// 0 where any will do.
std::uint16_t port_of(const Arguments& arguments);

/// Finishes the session, prints the server's address and opens it in the browser.
void announce(Session& session, const viewer::Server& server);

}  // namespace tracta::app
