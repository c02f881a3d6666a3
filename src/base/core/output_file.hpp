// One output of a job, and what its name may stand for: a file, a link to one, a pipe or standard output.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/core/failure.hpp"

namespace tracta {

/// `-`, /dev/stdout, /dev/fd/1, /proc/self/fd/1, or a link to one of the last three.
bool is_standard_output(const Path& path);

/// Standard output, another open descriptor, a pipe or a device. It has nothing to replace.
bool is_stream(const Path& path);

/// Where the links at the end of `path` lead, whether or not a file is there. Without any, `path` itself.
Path link_target(const Path& path);

/// Whether anything has this name, even a link that leads nowhere.
bool is_taken(const Path& name);

/// A file being written under a hidden name beside its destination, or beside the target of a link. A stream
/// is written directly. Writes are not buffered, so make them large.
class OutputFile {
 public:
  /// One of a result folder has its checksum taken, and the folder's next writer clears it away after a kill.
  explicit OutputFile(Path destination, bool is_of_result_folder = false);
  /// Removes the file, unless Outputs has given it its name.
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  /// Replaces bytes already written, such as a count in a header.
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes);

  std::uint64_t size() const { return size_; }
  const Path& destination() const { return destination_; }
  /// Where what was written can be read until the commit. Empty for a stream.
  const Path& staged() const { return temporary_; }
  /// Whether each write reaches the reader at once.
  bool is_direct() const { return target_.empty(); }

 private:
  friend class Outputs;
  void close(bool force_to_disk);

  Path destination_;
  /// Both are empty for a stream.
  Path target_;
  Path temporary_;
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
  std::optional<std::uint32_t> checksum_;
};

/// How the hidden files of a job that holds a result folder begin.
inline constexpr std::string_view kResultFolderScratch = ".tracta-run-";

/// A name beside `file` that no other process uses, on any machine. `suffix` says what the file is.
Path hidden_name(const Path& file, std::string_view suffix, bool is_of_result_folder);

}  // namespace tracta
