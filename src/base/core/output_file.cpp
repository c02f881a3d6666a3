#include "base/core/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <random>
#include <utility>
#include <vector>

#include "base/core/checksum.hpp"
#include "base/core/text.hpp"

namespace tracta {
namespace {

/// As many as Linux follows.
constexpr int kMaxLinks = 40;

/// `path`, and each place that its links lead to in turn.
std::vector<Path> link_chain(const Path& path) {
  std::vector<Path> chain{path};
  for (std::error_code is_no_link; std::ssize(chain) <= kMaxLinks;) {
    const Path next = read_symlink(chain.back(), is_no_link);
    if (is_no_link) break;
    chain.push_back(chain.back().parent_path() / next);
  }
  return chain;
}

/// Opening such a name anew would lose the descriptor's place in its file, and following it would replace
/// the file that the shell has opened.
std::optional<int> descriptor_named(const Path& path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  for (const Path& step : link_chain(path)) {
    const std::optional<std::int64_t> number = parse_integer(step.filename().native());
    std::error_code missing;
    if (number && std::in_range<int>(*number) && equivalent(step.parent_path(), "/proc/self/fd", missing))
      return static_cast<int>(*number);
  }
  return std::nullopt;
}

}  // namespace

bool is_standard_output(const Path& path) { return descriptor_named(path) == STDOUT_FILENO; }

bool is_stream(const Path& path) {
  std::error_code missing;
  return descriptor_named(path) || is_other(status(path, missing));
}

Path link_target(const Path& path) { return link_chain(path).back(); }

bool is_taken(const Path& name) {
  std::error_code missing;
  return exists(symlink_status(name, missing));
}

Path hidden_name(const Path& file, std::string_view suffix, bool is_of_result_folder) {
  constexpr std::size_t kLongestNameShown = 100;
  static const unsigned machine = std::random_device()();
  static std::atomic<unsigned> count = 0;
  const std::string name = file.filename();
  return file.parent_path() /
         fmt::format("{}{:x}-{}-{}-{}.{}", is_of_result_folder ? kResultFolderScratch : ".tracta-", machine,
                     getpid(), count++, name.size() > kLongestNameShown ? "" : name, suffix);
}

OutputFile::OutputFile(Path destination, bool is_of_result_folder) : destination_(std::move(destination)) {
  if (is_of_result_folder) checksum_ = 0;
  if (is_stream(destination_)) {
    const std::optional<int> open_already = descriptor_named(destination_);
    descriptor_ = open_already ? fcntl(*open_already, F_DUPFD_CLOEXEC, 0)
                               : ::open(destination_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) throw system_error(destination_, "open it", errno);
    return;
  }
  struct stat old{};
  const bool replaces = stat(destination_.c_str(), &old) == 0;
  // So a link that the system refuses to follow is not followed here either.
  if (!replaces && errno != ENOENT) throw system_error(destination_, "create it", errno);
  target_ = link_target(destination_);
  temporary_ = hidden_name(target_, "partial", is_of_result_folder);
  descriptor_ = ::open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  if (descriptor_ < 0) throw system_error(destination_, "create it", errno);
  if (!replaces) return;
  // A private file stays private. Only root may keep the owner, and only a member the group, whose rights
  // must not pass to another group.
  const bool keeps_group = fchown(descriptor_, old.st_uid, old.st_gid) == 0 ||
                           fchown(descriptor_, static_cast<uid_t>(-1), old.st_gid) == 0;
  const mode_t as_others = (old.st_mode & 0707) | (old.st_mode & 0007) << 3;
  fchmod(descriptor_, keeps_group ? old.st_mode & 0777 : as_others);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void OutputFile::write(std::span<const std::byte> bytes) {
  if (checksum_) checksum_ = crc32_of(bytes, *checksum_);
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) throw Cancelled();
    if (written < 0) throw system_error(destination_, "write it", errno);
    bytes = bytes.subspan(static_cast<std::size_t>(written));
    size_ += static_cast<std::uint64_t>(written);
  }
}

void OutputFile::write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (descriptor_named(destination_) || lseek(descriptor_, 0, SEEK_CUR) < 0) {
    throw file_error(destination_, "this format cannot be written to a pipe or to standard output",
                     "Name a file with -o");
  }
  const auto place = static_cast<off_t>(offset);
  if (checksum_ && !is_direct()) {
    std::vector<std::byte> before(bytes.size());
    if (::pread(descriptor_, before.data(), before.size(), place) < 0)
      throw system_error(destination_, "read it back", errno);
    checksum_ = crc32_patched(*checksum_, before, bytes, size_ - offset - bytes.size());
  }
  const ssize_t written = ::pwrite(descriptor_, bytes.data(), bytes.size(), place);
  if (std::cmp_not_equal(written, bytes.size())) {
    throw system_error(destination_, "write it", written < 0 ? errno : ENOSPC);
  }
}

void OutputFile::close(bool force_to_disk) {
  // EINVAL is a file system with no disk to force it to.
  if (force_to_disk && !is_direct() && fsync(descriptor_) != 0 && errno != EINVAL)
    throw system_error(destination_, "force it to disk", errno);
  // A network file system may report a full disk only now.
  if (::close(std::exchange(descriptor_, -1)) != 0) throw system_error(destination_, "write it", errno);
}

}  // namespace tracta
