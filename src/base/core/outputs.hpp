// Output files that appear whole or not at all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <span>
#include <string_view>
#include <vector>

#include "base/core/failure.hpp"

namespace tracta {

/// A file being written under a hidden name beside its destination. A device or a pipe has nothing
/// to replace, and is written directly. Writes are not buffered, so make them large.
class OutputFile {
 public:
  explicit OutputFile(Path destination);
  /// Removes the file unless it was published.
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  /// Replaces bytes already written, such as a count in a header.
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes);

  std::uint64_t size() const { return size_; }
  const Path& destination() const { return destination_; }

 private:
  friend class Outputs;
  void close();
  void publish();

  Path destination_;
  Path temporary_;
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
};

/// All the outputs of one job. None takes its name until all are complete.
class Outputs {
 public:
  explicit Outputs(bool replace_existing) : replace_existing_(replace_existing) {}
  /// Without a commit, removes every file and folder that it made.
  ~Outputs();
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;

  /// Names a file that the job reads, which no output may replace.
  void protect(const Path& input);

  /// Makes the file and any folders above it. Call it before the long work, so that an existing
  /// output or a read-only folder is refused at once.
  OutputFile& create(const Path& destination);

  void commit();

  std::vector<Path> destinations() const;

 private:
  void refuse_if_taken(const Path& destination) const;
  void make_folder(const Path& folder);

  bool replace_existing_;
  std::vector<Path> inputs_;
  std::vector<Path> new_folders_;
  std::list<OutputFile> files_;
};

}  // namespace tracta
