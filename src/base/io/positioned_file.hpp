#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <span>
#include <string>

#include "base/core/input_watch.hpp"

namespace tracta {

/// A file that any thread may read at any place. Unlike a mapping, it leaves nothing in the process's memory.
class PositionedFile {
 public:
  explicit PositionedFile(Path path)
      : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) throw system_error(path_, "open it", errno);
    size_ = static_cast<std::uint64_t>(std::max<off_t>(lseek(descriptor_, 0, SEEK_END), 0));
    watch_ = watch_open_input(path_, descriptor_);
  }
  ~PositionedFile() {
    watch_.reset();
    ::close(descriptor_);
  }
  PositionedFile(const PositionedFile&) = delete;
  PositionedFile& operator=(const PositionedFile&) = delete;

  const Path& path() const { return path_; }
  /// When it was opened.
  std::uint64_t size() const { return size_; }

  /// Fills `bytes`, unless the file ends first. Returns how many it filled.
  std::size_t read_into(std::uint64_t offset, std::span<char> bytes) const {
    std::size_t filled = 0;
    while (filled < bytes.size() && offset < size_) {
      const ssize_t count =
          pread(descriptor_, &bytes[filled], bytes.size() - filled, static_cast<off_t>(offset + filled));
      if (count == 0) break;
      if (count < 0 && errno != EINTR) throw system_error(path_, "read it", errno);
      if (count > 0) filled += static_cast<std::size_t>(count);
    }
    return filled;
  }

  /// Fewer than `count` bytes where the file ends first.
  std::string read(std::uint64_t offset, std::size_t count) const {
    std::string bytes(std::min(count, size_ - std::min(offset, size_)), '\0');
    bytes.resize(read_into(offset, bytes));
    return bytes;
  }

 private:
  Path path_;
  int descriptor_;
  std::uint64_t size_ = 0;
  std::shared_ptr<const void> watch_;
};

}  // namespace tracta
