// Preloaded into a program, this spoils one of its system calls. tests/cli/faults.py sets it up.
//
//   FAULT_FOLDER  Only calls on paths that start so are counted.
//   FAULT_CALLS   The names of those to count, with a space on both sides of each.
//   FAULT_LOG     A file that gets a line for each: its name and its path.
//   FAULT_AT      The number of the one to spoil, from 1.
//   FAULT_KIND    fail, keep_failing, kill (before the call), or stop (until SIGCONT).
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool must_fail(const std::string& call, const std::string& path) {
  if (setting("FAULT_CALLS").find(" " + call + " ") == std::string::npos ||
      !path.starts_with(setting("FAULT_FOLDER"))) {
    return false;
  }
  static const int log = open(setting("FAULT_LOG").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0666);
  const std::string line = call + " " + path + "\n";
  syscall(SYS_write, log, line.data(), line.size());

  static std::atomic<int> calls = 0;
  const int number = ++calls;
  const int spoiled = std::stoi(setting("FAULT_AT"));
  const std::string kind = setting("FAULT_KIND");
  if (number == spoiled && kind == "kill") raise(SIGKILL);
  if (number == spoiled && kind == "stop") raise(SIGSTOP);
  errno = EIO;
  return (kind == "fail" && number == spoiled) || (kind == "keep_failing" && number >= spoiled);
}

bool must_fail(const std::string& call, int descriptor) {
  std::error_code closed;
  return descriptor > STDERR_FILENO &&
         must_fail(call,
                   std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), closed));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr)
extern "C" {

ssize_t write(int descriptor, const void* bytes, size_t count) {
  return must_fail("write", descriptor) ? -1 : syscall(SYS_write, descriptor, bytes, count);
}

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
  return must_fail("write", descriptor) ? -1 : syscall(SYS_pwrite64, descriptor, bytes, count, offset);
}

// The tests are of the order of the calls, and need not wait for a disk.
int fsync(int descriptor) { return must_fail("fsync", descriptor) ? -1 : 0; }

int rename(const char* from, const char* to) noexcept {
  return must_fail("rename", from) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char* path) noexcept { return must_fail("unlink", path) ? -1 : unlinkat(AT_FDCWD, path, 0); }

/// Counted once it is made, so that a file can be changed under a mapping that is yet to be read.
void* mmap(void* start, size_t bytes, int access, int flags, int descriptor, off_t offset) noexcept {
  void* const mapped =
      reinterpret_cast<void*>(syscall(SYS_mmap, start, bytes, access, flags, descriptor, offset));
  if (mapped != MAP_FAILED) must_fail("mmap", descriptor);
  return mapped;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr)
