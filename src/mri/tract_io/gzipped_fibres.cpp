#include "mri/tract_io/gzipped_fibres.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/compression.hpp"
#include "base/io/suffixes.hpp"

namespace tracta::mri {
namespace {

class UnpackedCopyReader final : public FibreReader {
 public:
  UnpackedCopyReader(Path path, const Execution& execution, const OpenCopy& open)
      : path_(std::move(path)), execution_(execution) {
    unpack();
    execution_.on_warning = [this, &execution](std::string_view text) { warn(execution, renamed(text)); };
    with_own_name([&] { reader_ = open(copy_path_, execution_); });
    header_ = reader_->header();
  }

 private:
  void unpack() {
    const std::unique_ptr<ByteSource> source = open_unpacking(path_);
    const Path folder = std::filesystem::temp_directory_path();
    const auto failure = [&] { return system_error(path_, "unpack it into " + folder.string(), errno); };
    std::string name = folder / "tracta-XXXXXX";
    const int descriptor = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor < 0) throw failure();
    ::unlink(name.c_str());
    copy_.reset(fdopen(descriptor, "wb"));
    if (!copy_) throw failure();
    copy_path_ = fmt::format("/proc/self/fd/{}", descriptor);
    std::vector<std::byte> piece(std::size_t{1} << 20);
    while (const std::size_t bytes = source->read(piece)) {
      throw_if_cancelled(execution_);
      if (std::fwrite(piece.data(), 1, bytes, copy_.get()) != bytes) throw failure();
    }
    if (std::fflush(copy_.get()) != 0) throw failure();
  }

  std::string renamed(std::string_view message) const {
    std::string text(message);
    replace_all(text, copy_path_.string(), path_.string());
    return text;
  }

  void with_own_name(const std::function<void()>& work) const {
    try {
      work();
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      throw Error(renamed(error.what()));
    }
  }

  void fill(FibreBatch& batch, FieldValues* values) override {
    with_own_name([&] { reader_->read(batch, values); });
  }

  Path path_;
  Execution execution_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> copy_{nullptr, std::fclose};
  Path copy_path_;
  std::unique_ptr<FibreReader> reader_;
};

}  // namespace

std::unique_ptr<ByteSource> open_unpacking(const Path& path) {
  return has_suffix(path, "gz") ? gunzip(open_file(path)) : open_file(path);
}

std::unique_ptr<FibreReader> open_unpacked_copy(const Path& path, const Execution& execution,
                                                const OpenCopy& open) {
  return std::make_unique<UnpackedCopyReader>(path, execution, open);
}

}  // namespace tracta::mri
