// The record in a folder of results: what made them, and which files they are. docs/outputs.md has its
// format.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/failure.hpp"

namespace tracta {

inline constexpr std::string_view kRecordFile = "tracta.json";

/// The files in these belong to the record of the folder above, under names such as "clean/dwi.bval".
inline constexpr std::array<std::string_view, 2> kResultSubfolders{"bundles", "clean"};

struct RecordedInput {
  std::string name;
  /// Empty for a folder or a pipe.
  std::optional<std::uint64_t> bytes;
};

struct RecordedFile {
  std::string name;
  std::uint64_t bytes = 0;
  std::uint32_t crc32 = 0;
};

/// A file that leaves its name during a commit. For a link, `new_name` is beside its target.
struct RenamedFile {
  std::string name;
  std::string new_name;
};

struct ResultRecord {
  std::string command;
  std::vector<RecordedInput> inputs;
  /// With those of an earlier run that stay, as they were first recorded.
  std::vector<RecordedFile> files;
  /// The results in the folder, Tracta's or the user's, that were there before the run and are not of it.
  std::vector<std::string> older;
  /// Only the journal of a commit has these.
  std::vector<RenamedFile> renamed;
};

/// All that a record says of a path: the file's or the folder's own name.
Path last_part(const Path& path);

std::string record_json(const ResultRecord& record);

/// Empty if there is no such file, if it is no record, or if any of its names
/// would lead out of the folder.
std::optional<ResultRecord> read_record(const Path& file);

/// Null if `files` have none of that name.
const RecordedFile* find_recorded(const std::vector<RecordedFile>& files, const Path& name);

/// Reads all of it. Empty where it is no regular file, or cannot be read.
std::optional<RecordedFile> measure_file(const Path& file);

/// Whether the file, or a link's target, has that size and checksum.
bool has_bytes(const Path& file, std::uint64_t bytes, std::uint32_t crc32);

/// Whether the folder holds just those bytes under that name, and not through a link.
bool is_as_recorded(const Path& folder, const RecordedFile& file);

/// Whether the record beside a file lists it with other bytes than it has now.
bool was_edited(const Path& file);

}  // namespace tracta
