#include "viewer/server/server.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <array>

#include "base/core/plugin.hpp"

namespace tracta::viewer {

std::unique_ptr<Server> listen_on_loopback(std::uint16_t port) {
  void* const entry = plugin_symbol(TRACTA_HTTP_PLUGIN, "tracta_listen_on_loopback", "the viewer's server",
                                    "Keep this file beside tracta, with cpp-httplib installed");
  return std::unique_ptr<Server>(reinterpret_cast<decltype(&tracta_listen_on_loopback)>(entry)(port));
}

bool open_browser(const Server& server) {
  // The browser gets no terminal to write on, and a session of its own so that Ctrl-C spares it.
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&streams, stream, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  std::string program = "xdg-open";
  std::string address = server.single_use_address();
  const std::array<char*, 3> words{program.data(), address.data(), nullptr};
  const int failure = posix_spawnp(nullptr, program.c_str(), &streams, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  return failure == 0;
}

}  // namespace tracta::viewer
