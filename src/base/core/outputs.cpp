#include "base/core/outputs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

namespace tracta {
namespace {

namespace fs = std::filesystem;

bool is_stream(const Path& path) {
  std::error_code ignored;
  return fs::is_other(fs::status(path, ignored));
}

Error replaces_input_error(const Path& destination) {
  return file_error(destination, "this output is also an input", "Choose another name with -o");
}

bool same_file(const Path& a, const Path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

}  // namespace

OutputFile::OutputFile(Path destination) : destination_(std::move(destination)) {
  if (is_stream(destination_)) {
    descriptor_ = ::open(destination_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // Another process may be writing the same output, even from another machine.
    for (unsigned attempt = 0; attempt == 0 || (descriptor_ < 0 && errno == EEXIST); ++attempt) {
      temporary_ = destination_.parent_path() / fmt::format(".tracta-{}-{}.partial", getpid(), attempt);
      descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
  }
  if (descriptor_ < 0) throw system_error(destination_, "create it", errno);
  // A private file stays private when it is replaced.
  if (struct stat old{}; lstat(destination_.c_str(), &old) == 0 && S_ISREG(old.st_mode))
    fchmod(descriptor_, old.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void OutputFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) throw Cancelled();
    if (written < 0) throw system_error(destination_, "write it", errno);
    bytes = bytes.subspan(static_cast<std::size_t>(written));
    size_ += static_cast<std::uint64_t>(written);
  }
}

void OutputFile::write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  const ssize_t written = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
  if (written < 0 && errno == ESPIPE) {
    throw file_error(destination_, "this format cannot be written to a pipe", "Name a file with -o");
  }
  if (std::cmp_not_equal(written, bytes.size())) {
    throw system_error(destination_, "write it", written < 0 ? errno : ENOSPC);
  }
}

void OutputFile::close() {
  // A network file system may report a full disk only now.
  if (::close(std::exchange(descriptor_, -1)) != 0) throw system_error(destination_, "write it", errno);
}

void OutputFile::publish() {
  if (temporary_.empty()) return;
  if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) {
    throw system_error(destination_, "give it its name", errno);
  }
  temporary_.clear();
}

Outputs::~Outputs() {
  files_.clear();
  for (auto folder = new_folders_.rbegin(); folder != new_folders_.rend(); ++folder) ::rmdir(folder->c_str());
}

void Outputs::protect(const Path& input) {
  for (const OutputFile& file : files_) {
    if (same_file(input, file.destination())) throw replaces_input_error(file.destination());
  }
  inputs_.push_back(input);
}

void Outputs::refuse_if_taken(const Path& destination) const {
  if (is_stream(destination)) return;
  for (const Path& input : inputs_) {
    if (same_file(input, destination)) throw replaces_input_error(destination);
  }
  std::error_code missing;
  if (fs::is_directory(destination, missing) || !destination.has_filename()) {
    throw system_error(destination, "create it", EISDIR);
  }
  if (!replace_existing_ && fs::exists(fs::symlink_status(destination, missing))) {
    throw file_error(destination, "it already exists",
                     "Add --force to replace it, or choose another name with -o");
  }
}

void Outputs::make_folder(const Path& folder) {
  std::error_code error;
  if (folder.empty() || fs::is_directory(folder, error)) return;
  make_folder(folder.parent_path());
  if (fs::create_directory(folder, error)) new_folders_.push_back(folder);
  if (error) throw system_error(folder, "make this folder", error.value());
}

OutputFile& Outputs::create(const Path& destination) {
  refuse_if_taken(destination);
  for (const OutputFile& file : files_) {
    if (fs::absolute(file.destination()).lexically_normal() == fs::absolute(destination).lexically_normal()) {
      throw file_error(destination, "two outputs have this name", "Give each its own");
    }
  }
  make_folder(destination.parent_path());
  return files_.emplace_back(destination);
}

void Outputs::commit() {
  for (OutputFile& file : files_) {
    file.close();
    refuse_if_taken(file.destination());
  }
  for (OutputFile& file : files_) file.publish();
  new_folders_.clear();
}

std::vector<Path> Outputs::destinations() const {
  std::vector<Path> paths;
  paths.reserve(files_.size());
  for (const OutputFile& file : files_) paths.push_back(file.destination());
  return paths;
}

}  // namespace tracta
