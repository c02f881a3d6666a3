#include "mri/atlas_io/pinned_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

#include "base/core/process.hpp"
#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/core/threads.hpp"
#include "base/io/byte_source.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kFetchCure =
    "Try again, or get the files in another way and name their folder with --from";
/// Of curl, for a file that is larger than it may be.
constexpr int kCurlTooLarge = 63;
constexpr std::size_t kLongestToolOutput = 300;

std::uint64_t bytes_so_far(const Path& file) {
  std::error_code missing;
  const std::uint64_t bytes = file_size(file, missing);
  return missing ? 0 : bytes;
}

Error other_bytes_error(const std::string& place, std::string_view difference) {
  return file_error(place, fmt::format("this is not the expected file, since {}", difference),
                    "Get it again, unchanged and still packed, from the pinned commit");
}

Error tool_start_error(const std::string& place, std::string_view program, std::string_view package,
                       int error_number) {
  return file_error(place,
                    fmt::format("this needs the program {}, which cannot be started ({})", program,
                                std::strerror(error_number)),
                    fmt::format("Install it with `apt-get install {}`", package));
}

/// Runs curl, and kills it once it has written more than the file has. Before version 8.4, its own limit
/// holds only where the server states a size.
ProgramEnd run_watched_curl(const std::vector<std::string>& words, const PinnedFile& file, const Path& copy,
                            const Execution& execution) {
  std::atomic<bool> stop = false, has_ended = false;
  ProgramEnd end;
  run_workers(2, [&](unsigned worker) {
    if (worker == 1) {
      try {
        end = run_program(words, copy.string() + ".log", {.cancel = &stop});
      } catch (const Cancelled&) {
        end = {.status = kCurlTooLarge};
      } catch (...) {
        has_ended = true;
        throw;
      }
      has_ended = true;
      return;
    }
    for (; !has_ended; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
      const std::uint64_t bytes = bytes_so_far(copy);
      stop = bytes > file.bytes || (execution.cancel != nullptr && *execution.cancel);
      if (stop) return;
      if (execution.on_progress) execution.on_progress(file.name, bytes, file.bytes);
    }
  });
  throw_if_cancelled(execution);
  return end;
}

void download_pinned(const std::string& address, const std::string& protocols, const PinnedFile& file,
                     const Path& copy, const Execution& execution) {
  const Path messages = copy.string() + ".messages";
  // --disable comes first, and sets aside the user's .curlrc. A minute without progress ends a download.
  // clang-format off
  const ProgramEnd end = run_watched_curl(
      {"curl", "--disable", "--silent", "--show-error", "--stderr", messages, "--fail", "--globoff",
       "--location", "--max-redirs", "5", "--proto", protocols, "--proto-redir", protocols,
       "--connect-timeout", "30", "--speed-limit", "100", "--speed-time", "60", "--max-time", "900",
       "--max-filesize", std::to_string(file.bytes), "--output", copy, "--url", address},
      file, copy, execution);
  // clang-format on
  if (end.start_error != 0) throw tool_start_error(address, "curl", "curl ca-certificates", end.start_error);
  if (end.status == kCurlTooLarge)
    throw other_bytes_error(address, fmt::format("it has more than {}", count_of(file.bytes, "byte")));
  if (end.status == 0 && end.signal == 0) return;
  std::string said = first_bytes(messages, kLongestToolOutput);
  said.resize(std::min(said.find('\n'), said.size()));
  // It may quote the server.
  std::erase_if(said, [](char letter) { return letter < ' ' || letter > '~'; });
  if (said.empty())
    said = fmt::format("curl ended with status {}", end.signal != 0 ? 128 + end.signal : end.status);
  throw file_error(address, fmt::format("the download failed ({})", said), kFetchCure);
}

void refuse_other_size(const std::string& place, std::uint64_t bytes, const PinnedFile& file) {
  if (bytes == file.bytes) return;
  throw other_bytes_error(
      place, fmt::format("it has {} instead of {}", count_of(bytes, "byte"), with_commas(file.bytes)));
}

void copy_pinned(const std::string& path, const PinnedFile& file, const Path& copy) {
  if (std::error_code missing; !std::filesystem::exists(path, missing) && !missing)
    throw file_error(path, "there is no such file",
                     "Give --from the folder that holds all the atlas's files");
  refuse_other_size(path, file_bytes(path), file);
  if (std::error_code failure; !copy_file(path, copy, failure))
    throw system_error(path, fmt::format("copy it to {}", copy.parent_path().string()), failure.value());
}

/// By the program, since a library for it would be loaded at the start of every command.
std::string sha256_of(const Path& copy, const std::string& place, const Execution& execution) {
  constexpr std::size_t kDigits = 64;
  const Path log = copy.string() + ".sha256";
  const ProgramEnd end = run_program({"sha256sum", copy}, log, execution);
  if (end.start_error != 0) throw tool_start_error(place, "sha256sum", "coreutils", end.start_error);
  // The line starts with a backslash where the file's path has one.
  const std::string line(trimmed(first_bytes(log, kLongestToolOutput), "\\"));
  if (line.size() < kDigits)
    throw file_error(place, "sha256sum gave no checksum for it", "Check that sha256sum works");
  return line.substr(0, kDigits);
}

}  // namespace

FileSource::FileSource(std::string_view place) : prefix_(place) {
  if (place.empty()) throw UsageError("--from needs a folder or an address.");
  if (!place.ends_with('/')) prefix_ += '/';
  const std::size_t scheme_end = place.find("://");
  if (scheme_end == std::string_view::npos) return;
  const std::string scheme = lower_case(place.substr(0, scheme_end));
  if (scheme != "https" && scheme != "http")
    throw UsageError("--from takes a folder, or an address that starts with https:// or http://.");
  // A password or a token would show in the list of processes, in messages and in the folder's record.
  const std::string_view rest = place.substr(scheme_end + 3);
  const std::string_view host = rest.substr(0, rest.find('/'));
  if (host.empty() || host.find('@') != std::string_view::npos ||
      rest.find_first_of("?#") != std::string_view::npos) {
    throw UsageError(
        "--from takes the plain address of a folder, without a password, ? or #. Where a server needs those, "
        "download the files yourself and name their folder.");
  }
  protocols_ = scheme == "https" ? "=https" : "=http,https";
}

void FileSource::fetch(std::span<const PinnedFile> files, const Path& into,
                       const Execution& execution) const {
  for (const PinnedFile& file : files) {
    const std::string place = place_of(file);
    const Path copy = into / file.name;
    if (is_address()) {
      download_pinned(place, protocols_, file, copy, execution);
    } else {
      copy_pinned(place, file, copy);
    }
    refuse_other_size(place, bytes_so_far(copy), file);
    if (const std::string sum = sha256_of(copy, place, execution); sum != file.sha256)
      throw other_bytes_error(place, fmt::format("its SHA-256 is {} instead of {}", sum, file.sha256));
  }
}

}  // namespace tracta::mri
