#include "base/core/usable_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace tracta {

std::uint64_t usable_memory_bytes(const std::filesystem::path& root) {
  auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * getpagesize());
  std::ifstream groups(root / "proc/self/cgroup");
  // A line is "0::/group" in version 2, and "N:memory:/group" in version 1. A group's parents limit it too.
  for (std::string number, kind, group; getline(getline(getline(groups, number, ':'), kind, ':'), group);) {
    if (!kind.empty() && kind != "memory") continue;
    std::filesystem::path folder = root / "sys/fs/cgroup" / kind;
    for (const std::filesystem::path& step : std::filesystem::path(group)) {
      folder /= step.relative_path();
      std::ifstream file(folder / (kind.empty() ? "memory.max" : "memory.limit_in_bytes"));
      if (std::uint64_t limit = 0; file >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

}  // namespace tracta
