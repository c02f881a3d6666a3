#include "base/io/zip.hpp"

#include <fmt/core.h>
#include <zip.h>

#include <algorithm>
#include <utility>

#include "base/core/checksum.hpp"
#include "base/io/byte_order.hpp"

namespace tracta {
namespace {

Error zip_failure(const Path& path, zip_error_t* error) {
  return damaged_file_error(path, fmt::format("it cannot be read as a zip: {}", zip_error_strerror(error)));
}

class ZipSource final : public ByteSource {
 public:
  ZipSource(const Path& path, std::shared_ptr<zip_t> archive, const zip_stat_t& member)
      : ByteSource(path),
        archive_(std::move(archive)),
        file_(zip_fopen_index(archive_.get(), member.index, 0), zip_fclose),
        left_(member.size) {
    if (!file_) throw zip_failure(path, zip_get_error(archive_.get()));
  }

  std::size_t read(std::span<std::byte> bytes) override {
    const std::size_t wanted = std::min<std::uint64_t>(bytes.size(), left_);
    const zip_int64_t got = zip_fread(file_.get(), bytes.data(), wanted);
    left_ -= wanted;
    // libzip compares the checksum only when it is asked for a byte past the end.
    char beyond = 0;
    if (std::cmp_not_equal(got, wanted) || (left_ == 0 && zip_fread(file_.get(), &beyond, 1) != 0)) {
      throw damaged_file_error(path(), "a member of the zip has a wrong size or checksum");
    }
    return wanted;
  }

 private:
  std::shared_ptr<zip_t> archive_;
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
  std::uint64_t left_;
};

std::vector<ArchiveMember> list_zip(const Path& path) {
  // For the usual messages about a pipe, or a file that is missing or not ours to read.
  file_bytes(path);
  open_file(path);
  int code = 0;
  zip_t* const opened = zip_open(path.c_str(), ZIP_RDONLY, &code);
  if (opened == nullptr) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::unique_ptr<zip_error_t, void (*)(zip_error_t*)> cleanup(&error, zip_error_fini);
    throw zip_failure(path, &error);
  }
  const std::shared_ptr<zip_t> archive(opened, zip_discard);
  std::vector<ArchiveMember> members;
  for (zip_int64_t index = 0; index < zip_get_num_entries(opened, 0); ++index) {
    zip_stat_t member;
    if (zip_stat_index(opened, index, 0, &member) != 0) throw zip_failure(path, zip_get_error(opened));
    std::string name = member.name;
    // Some writers on Windows part folders their own way.
    std::ranges::replace(name, '\\', '/');
    if (name.ends_with('/')) continue;
    members.push_back(
        {name, member.size, [=] { return std::make_unique<ZipSource>(path, archive, member); }});
  }
  return members;
}

std::vector<ArchiveMember> list_folder(const Path& path) {
  std::vector<ArchiveMember> members;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
    if (!entry.is_regular_file()) continue;
    members.push_back({entry.path().lexically_relative(path).generic_string(), entry.file_size(),
                       [file = entry.path()] { return open_file(file); }});
  }
  return members;
}

// The records follow PKWARE's APPNOTE.TXT, sections 4.3 and 4.5.3.
constexpr std::uint16_t kZip64Version = 45;
constexpr std::uint32_t kSeeZip64 = 0xffffffff;

template <class... Numbers>
std::string packed_numbers(Numbers... numbers) {
  std::string bytes;
  (append_number(bytes, numbers), ...);
  return bytes;
}

}  // namespace

std::vector<ArchiveMember> list_archive(const Path& path) {
  std::error_code missing;
  std::vector<ArchiveMember> members =
      std::filesystem::is_directory(path, missing) ? list_folder(path) : list_zip(path);
  std::ranges::sort(members, {}, &ArchiveMember::name);
  return members;
}

std::string ZipWriter::record(const Member& member, bool central) {
  using Short = std::uint16_t;
  constexpr Short kUtf8Names = 0x800;
  constexpr Short kStored = 0;
  constexpr std::uint32_t kStartOf1980 = 0x00210000;
  constexpr Short kMadeOnUnix = 0x300 | kZip64Version;
  constexpr std::uint32_t kPlainFileMode = 0100644U << 16;

  std::string zip64 = packed_numbers(member.bytes, member.bytes);
  if (central) append_number(zip64, member.offset);
  const std::string extra = packed_numbers(Short{1}, static_cast<Short>(zip64.size())) + zip64;
  const std::string common =
      packed_numbers(kZip64Version, kUtf8Names, kStored, kStartOf1980, member.checksum, kSeeZip64, kSeeZip64,
                     static_cast<Short>(member.name.size()), static_cast<Short>(extra.size()));
  if (!central) return "PK\3\4" + common + member.name + extra;
  // No comment, the first disk, and no claim to be text.
  return "PK\1\2" + packed_numbers(kMadeOnUnix) + common +
         packed_numbers(Short{0}, Short{0}, Short{0}, kPlainFileMode, kSeeZip64) + member.name + extra;
}

void ZipWriter::begin_member(std::string name) {
  members_.push_back({std::move(name), file_.size()});
  file_.write(record(members_.back(), false));
}

void ZipWriter::write(std::string_view bytes) {
  Member& member = members_.back();
  member.checksum = crc32_of(as_byte_span(bytes), member.checksum);
  member.bytes += bytes.size();
  file_.write(bytes);
}

void ZipWriter::finish() {
  std::string directory;
  for (const Member& member : members_) {
    file_.write_at(member.offset, as_byte_span(record(member, false)));
    directory += record(member, true);
  }
  const std::uint64_t start = file_.size();
  const std::uint64_t bytes = directory.size();
  const std::uint64_t count = members_.size();
  constexpr std::uint64_t kRestOfZip64End = 44;
  constexpr std::uint32_t kFirstDisk = 0;
  constexpr std::uint32_t kDisks = 1;
  constexpr std::uint16_t kNoComment = 0;
  file_.write(directory + "PK\6\6" +
              packed_numbers(kRestOfZip64End, kZip64Version, kZip64Version, kFirstDisk, kFirstDisk, count,
                             count, bytes, start) +
              "PK\6\7" + packed_numbers(kFirstDisk, start + bytes, kDisks) + "PK\5\6" +
              packed_numbers(kFirstDisk, static_cast<std::uint16_t>(count), static_cast<std::uint16_t>(count),
                             kSeeZip64, kSeeZip64, kNoComment));
}

}  // namespace tracta
