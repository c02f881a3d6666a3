#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "base/core/progress.hpp"
#include "base/io/byte_source.hpp"

namespace tracta::dna {

/// 0 for what is not a regular file.
inline std::uint64_t known_bytes(const Path& path) {
  std::error_code unknown;
  const std::uint64_t bytes = std::filesystem::file_size(path, unknown);
  return unknown ? 0 : bytes;
}

/// Reports the bytes that are read as the progress of a stage, and stops once the job is cancelled.
class WatchedSource final : public ByteSource {
 public:
  WatchedSource(std::unique_ptr<ByteSource> source, std::string_view stage, const Execution& execution)
      : ByteSource(source->path()),
        source_(std::move(source)),
        progress_(execution, stage, known_bytes(path())) {}

  std::size_t read(std::span<std::byte> bytes) override {
    const std::size_t count = source_->read(bytes);
    progress_.advance(count);
    return count;
  }

 private:
  std::unique_ptr<ByteSource> source_;
  Progress progress_;
};

}  // namespace tracta::dna
