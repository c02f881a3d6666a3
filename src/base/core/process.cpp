#include "base/core/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "base/core/progress.hpp"

namespace tracta {

ProgramEnd run_program(std::vector<std::string> words, const Path& log, const Execution& execution) {
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  // In a group of its own, so that a kill reaches the real program behind a wrapper such as pip's.
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int start_error = posix_spawnp(&child, arguments[0], &files, &settings, arguments.data(), environ);
  posix_spawnattr_destroy(&settings);
  posix_spawn_file_actions_destroy(&files);
  if (start_error != 0) return {.start_error = start_error};

  int status = 0;
  // Where a host program ignores SIGCHLD the wait ends in an error, and the status stays 0.
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (execution.cancel != nullptr && *execution.cancel) kill(-child, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  throw_if_cancelled(execution);
  return WIFSIGNALED(status) ? ProgramEnd{.signal = WTERMSIG(status)}
                             : ProgramEnd{.status = WEXITSTATUS(status)};
}

}  // namespace tracta
