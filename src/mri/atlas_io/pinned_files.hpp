// Getting files whose bytes are known beforehand, from a folder or by the program curl.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/core/failure.hpp"
#include "tracta/execution.hpp"

namespace tracta::mri {

struct PinnedFile {
  std::string_view name;
  std::uint64_t bytes = 0;
  /// In lower-case hexadecimal.
  std::string_view sha256;
};

/// A folder, or its address on a web server.
class FileSource {
 public:
  /// Throws UsageError for an address that is not plainly a folder's, over HTTP or HTTPS.
  explicit FileSource(std::string_view place);

  bool is_address() const { return !protocols_.empty(); }
  /// The path or the address of one file.
  std::string place_of(const PinnedFile& file) const { return prefix_ + std::string(file.name); }

  /// Puts each file into the empty folder `into`, and refuses one that has other bytes. What was checked is
  /// thus what gets read, whatever becomes of the source.
  void fetch(std::span<const PinnedFile> files, const Path& into, const Execution& execution) const;

 private:
  /// It ends with a slash.
  std::string prefix_;
  /// Those that curl may use, after a redirect too. HTTPS never gives way to HTTP.
  std::string protocols_;
};

}  // namespace tracta::mri
