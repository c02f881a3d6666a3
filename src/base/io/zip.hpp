#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/outputs.hpp"
#include "base/io/byte_source.hpp"

namespace tracta {

struct ArchiveMember {
  /// With slashes between folders.
  std::string name;
  std::uint64_t bytes = 0;
  /// Members may be open together, but only one thread may read them at a time.
  std::function<std::unique_ptr<ByteSource>()> open;
};

/// The files in a zip or under a folder, by name.
std::vector<ArchiveMember> list_archive(const Path& path);

/// Writes uncompressed members whose sizes are not known beforehand, which libzip cannot be fed.
/// Every record has the Zip64 form, so small and large files take the same path.
class ZipWriter {
 public:
  explicit ZipWriter(OutputFile& file) : file_(file) {}

  /// Ends the member before it.
  void begin_member(std::string name);
  void write(std::string_view bytes);
  void finish();

 private:
  struct Member {
    std::string name;
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
    std::uint32_t checksum = 0;
  };
  static std::string record(const Member& member, bool central);

  OutputFile& file_;
  std::vector<Member> members_;
};

}  // namespace tracta
