#include "base/io/byte_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "base/core/input_watch.hpp"

namespace tracta {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{64} << 10;

class FileSource final : public ByteSource {
 public:
  explicit FileSource(const Path& path)
      : ByteSource(path), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) throw system_error(path, "open it", errno);
    watch_ = watch_open_input(path, descriptor_);
  }
  ~FileSource() override {
    watch_.reset();
    ::close(descriptor_);
  }

  std::size_t read(std::span<std::byte> bytes) override {
    std::size_t filled = 0;
    while (filled < bytes.size()) {
      const ssize_t count = ::read(descriptor_, bytes.data() + filled, bytes.size() - filled);
      if (count < 0 && errno == EINTR) throw Cancelled();
      if (count < 0) throw system_error(path(), "read it", errno);
      if (count == 0) break;
      filled += static_cast<std::size_t>(count);
    }
    return filled;
  }

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
  std::shared_ptr<const void> watch_;
};

}  // namespace

std::uint64_t ByteSource::skip(std::uint64_t count) {
  std::vector<std::byte> piece(std::min<std::uint64_t>(count, kPieceBytes));
  std::uint64_t skipped = 0;
  while (skipped < count) {
    const std::size_t got =
        read(std::span(piece).first(std::min<std::uint64_t>(piece.size(), count - skipped)));
    if (got == 0) break;
    skipped += got;
  }
  return skipped;
}

std::string ByteSource::read_text(std::size_t limit) {
  std::string text;
  for (std::size_t got = 1; got > 0 && text.size() < limit;) {
    const std::size_t filled = text.size();
    text.resize(filled + std::min(kPieceBytes, limit - filled));
    got = read(std::as_writable_bytes(std::span(text).subspan(filled)));
    text.resize(filled + got);
  }
  return text;
}

std::unique_ptr<ByteSource> open_file(const Path& path, std::uint64_t offset) {
  auto file = std::make_unique<FileSource>(path);
  if (offset > 0 && lseek(file->descriptor(), static_cast<off_t>(offset), SEEK_SET) < 0) {
    throw system_error(path, "seek in it", errno);
  }
  return file;
}

std::string first_bytes(const Path& path, std::size_t count) {
  std::error_code missing;
  return is_regular_file(path, missing) ? open_file(path)->read_text(count) : "";
}

void read_pieces(const Path& path, const std::function<void(std::string_view)>& sink) {
  const auto source = open_file(path);
  for (std::string piece; !(piece = source->read_text(std::size_t{1} << 20)).empty();) sink(piece);
}

std::uint64_t file_bytes(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw system_error(path, "open it", errno);
  if (S_ISDIR(status.st_mode)) throw system_error(path, "read it", EISDIR);
  if (!S_ISREG(status.st_mode)) throw file_error(path, "it is a pipe or a device", "Save it as a file first");
  return static_cast<std::uint64_t>(status.st_size);
}

std::shared_ptr<const std::byte> map_file(const Path& path) {
  file_bytes(path);
  return map_input(path);
}

WriteWatch::WriteWatch(const Path& path) {
  if (stat(path.c_str(), &first_) != 0) throw system_error(path, "open it", errno);
  note_input(path, first_);
}

bool WriteWatch::was_written() const { return has_mapped_input_changed(first_); }

}  // namespace tracta
