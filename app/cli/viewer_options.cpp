#include "app/cli/viewer_options.hpp"

#include <cstdio>

namespace tracta::app {

Parameters viewer_parameters() {
  return {
      {"--port", "N", "The port to listen on, at 127.0.0.1 (default: any that is free)"},
      {"--no-browser", "", "Only print the address"},
  };
}

std::uint16_t port_of(const Arguments& arguments) {
  return static_cast<std::uint16_t>(arguments.given("--port") ? arguments.integer("--port", 0, 65535) : 0);
}

void announce(Session& session, const viewer::Server& server) {
  const Arguments& arguments = session.arguments();
  session.summary()["address"] = server.address();
  session.finish();
  if (!arguments.given("--json")) {
    if (!arguments.given("--quiet"))
      std::fputs("The viewer is at this address until you press Ctrl-C:\n", stderr);
    print(server.address() + "\n");
  }
  if (!arguments.given("--no-browser") && !viewer::open_browser(server)) {
    warn(session.execution(), "there is no xdg-open to start a browser with. Open the address yourself.");
  }
}

}  // namespace tracta::app
