#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "base/core/failure.hpp"

namespace tracta {

/// Bytes in order, from a file or a decompressor. Reads are not buffered, so make them large.
class ByteSource {
 public:
  explicit ByteSource(Path path) : path_(std::move(path)) {}
  virtual ~ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;

  /// Fills `bytes`, unless the data end first. Returns how many it filled.
  virtual std::size_t read(std::span<std::byte> bytes) = 0;

  /// Returns how many it skipped.
  std::uint64_t skip(std::uint64_t count);
  /// The next bytes, up to `limit` of them.
  std::string read_text(std::size_t limit);

  /// The file that errors name.
  const Path& path() const { return path_; }

 private:
  Path path_;
};

/// A pipe will do where `offset` is 0.
std::unique_ptr<ByteSource> open_file(const Path& path, std::uint64_t offset = 0);

/// Up to `count` bytes, by which to tell a file's kind. None of a pipe, a folder or a missing file.
std::string first_bytes(const Path& path, std::size_t count);

/// Gives the whole file to `sink`, a piece at a time.
void read_pieces(const Path& path, const std::function<void(std::string_view)>& sink);

/// Refuses whatever is not a regular file.
std::uint64_t file_bytes(const Path& path);

/// The whole file, read-only, for as long as a copy of the pointer lives. base/core/input_watch.hpp says
/// how a job learns that it has changed.
std::shared_ptr<const std::byte> map_file(const Path& path);

/// Tells when a file has changed under a mapping that serves many jobs. Make it just before the mapping.
class WriteWatch {
 public:
  explicit WriteWatch(const Path& path);

  /// Not so if the file was only removed, or another renamed over it, which leaves a mapping as it was.
  bool was_written() const;

 private:
  struct stat first_{};
};

}  // namespace tracta
