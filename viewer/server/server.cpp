#include "viewer/server/server.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <unistd.h>

#include <array>

#include "core/failure.hpp"

namespace tracta::viewer {

std::unique_ptr<Server> listen_on_loopback(std::uint16_t port) {
  const Path path = std::filesystem::read_symlink("/proc/self/exe").parent_path() / TRACTA_HTTP_PLUGIN;
  // It stays loaded, since the server's code and that of its exceptions is in it.
  void* plugin = dlopen(path.c_str(), RTLD_NOW);
  void* entry = plugin == nullptr ? nullptr : dlsym(plugin, "tracta_listen_on_loopback");
  if (entry == nullptr) {
    throw file_error(path, fmt::format("cannot load the viewer's server ({})", dlerror()),
                     "Keep this file beside tracta, with cpp-httplib installed");
  }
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
