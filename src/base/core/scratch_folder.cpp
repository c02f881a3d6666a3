#include "base/core/scratch_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

namespace tracta {
namespace {

constexpr std::string_view kScratchPattern = "XXXXXX";

int open_scratch(const Path& folder) {
  return ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

void remove_abandoned_scratch(const Path& parent, const std::string& prefix) {
  std::error_code unreadable;
  for (std::filesystem::directory_iterator entry(parent, unreadable), end; !unreadable && entry != end;
       entry.increment(unreadable)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(prefix) || name.size() != prefix.size() + kScratchPattern.size()) continue;
    const int folder = open_scratch(entry->path());
    if (folder < 0) continue;
    struct stat status{};
    std::error_code ignored;
    // An empty one may be so new that its maker has yet to lock it.
    if (fstat(folder, &status) == 0 && status.st_uid == geteuid() && !is_empty(entry->path(), ignored) &&
        flock(folder, LOCK_EX | LOCK_NB) == 0) {
      remove_all(entry->path(), ignored);
    }
    ::close(folder);
  }
}

}  // namespace

ScratchFolder::ScratchFolder() {
  const char* const chosen = std::getenv("TMPDIR");
  const Path parent = std::filesystem::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
  // On a shared file system a lock may hold on one machine only.
  utsname machine{};
  uname(&machine);
  const std::string prefix = fmt::format("tracta-scratch-{}-", machine.nodename);
  remove_abandoned_scratch(parent, prefix);
  std::string name = parent / (prefix + std::string(kScratchPattern));
  if (mkdtemp(name.data()) == nullptr) throw system_error(parent, "make a temporary folder in it", errno);
  path_ = name;
  lock_ = open_scratch(path_);
  if (lock_ >= 0) flock(lock_, LOCK_EX | LOCK_NB);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
  if (lock_ >= 0) ::close(lock_);
}

}  // namespace tracta
