#include "base/core/result_record.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/core/checksum.hpp"
#include "base/core/limits.hpp"

namespace tracta {
namespace {

using RecordJson = nlohmann::ordered_json;

constexpr int kRecordFormat = 1;

bool is_plain_name(const std::string& name) {
  return !name.empty() && name != "." && name != ".." && name.find_first_of({'/', '\0'}) == std::string::npos;
}

bool is_recordable_name(const std::string& name) {
  const std::size_t slash = name.find('/');
  const bool is_below =
      slash != std::string::npos && std::ranges::count(kResultSubfolders, name.substr(0, slash)) > 0;
  return is_plain_name(is_below ? name.substr(slash + 1) : name);
}

}  // namespace

Path last_part(const Path& path) { return (path.lexically_normal() / "").parent_path().filename(); }

std::string record_json(const ResultRecord& record) {
  RecordJson json{{"tracta_record", kRecordFormat},
                  {"version", TRACTA_VERSION},
                  {"command", record.command},
                  {"inputs", RecordJson::array()},
                  {"files", RecordJson::array()}};
  for (const auto& [name, bytes] : record.inputs)
    json["inputs"].push_back({{"name", name}, {"bytes", bytes ? RecordJson(*bytes) : RecordJson()}});
  for (const auto& [name, bytes, crc32] : record.files)
    json["files"].push_back({{"name", name}, {"bytes", bytes}, {"crc32", crc32}});
  if (!record.older.empty()) json["older"] = record.older;
  for (const auto& [name, new_name] : record.renamed)
    json["renamed"].push_back({{"name", name}, {"new_name", new_name}});
  return json.dump(2, ' ', false, RecordJson::error_handler_t::replace) + "\n";
}

std::optional<ResultRecord> read_record(const Path& file) {
  // Whatever is no regular file has no size.
  if (std::error_code error; file_size(file, error) > kMaxHeaderBytes || error) return std::nullopt;
  ResultRecord record;
  try {
    // Unlike the ordered kind, this one copies nothing as it grows, so deep nesting cannot exhaust the stack.
    nlohmann::json json = nlohmann::json::parse(std::ifstream(file));
    if (json.at("tracta_record") != kRecordFormat) return std::nullopt;
    record.command = json.value("command", "");
    for (const auto& entry : json["inputs"]) {
      const nlohmann::json& bytes = entry.at("bytes");
      record.inputs.push_back(
          {entry.at("name"), bytes.is_null() ? std::nullopt : std::optional(bytes.get<std::uint64_t>())});
    }
    for (const auto& entry : json.at("files"))
      record.files.push_back({entry.at("name"), entry.at("bytes"), entry.at("crc32")});
    for (const auto& name : json["older"]) record.older.push_back(name);
    for (const auto& entry : json["renamed"])
      record.renamed.push_back({entry.at("name"), entry.at("new_name")});
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
  const bool stays_inside = std::ranges::all_of(record.files, is_recordable_name, &RecordedFile::name) &&
                            std::ranges::all_of(record.renamed, is_recordable_name, &RenamedFile::name) &&
                            std::ranges::all_of(record.renamed, is_plain_name, &RenamedFile::new_name);
  return stays_inside ? std::optional(std::move(record)) : std::nullopt;
}

const RecordedFile* find_recorded(const std::vector<RecordedFile>& files, const Path& name) {
  const auto found = std::ranges::find(files, name.native(), &RecordedFile::name);
  return found == files.end() ? nullptr : &*found;
}

std::optional<RecordedFile> measure_file(const Path& file) {
  std::error_code missing;
  RecordedFile found{file.filename(), file_size(file, missing)};
  if (missing) return std::nullopt;
  std::ifstream stream(file, std::ios::binary);
  std::vector<char> piece(std::size_t{256} << 10);
  while (stream.read(piece.data(), std::ssize(piece)).gcount() > 0)
    found.crc32 = crc32_of(std::as_bytes(std::span(piece.data(), static_cast<std::size_t>(stream.gcount()))),
                           found.crc32);
  return stream.eof() ? std::optional(found) : std::nullopt;
}

bool has_bytes(const Path& file, std::uint64_t bytes, std::uint32_t crc32) {
  if (std::error_code missing; file_size(file, missing) != bytes || missing) return false;
  const std::optional<RecordedFile> found = measure_file(file);
  return found && found->crc32 == crc32;
}

bool is_as_recorded(const Path& folder, const RecordedFile& file) {
  std::error_code missing;
  const Path subfolder = Path(file.name).parent_path();
  if (!subfolder.empty() && is_symlink(folder / subfolder, missing)) return false;
  return !is_symlink(folder / file.name, missing) && has_bytes(folder / file.name, file.bytes, file.crc32);
}

bool was_edited(const Path& file) {
  const std::optional<ResultRecord> record = read_record(file.parent_path() / kRecordFile);
  if (std::error_code missing; !record || !is_regular_file(file, missing)) return false;
  const RecordedFile* listed = find_recorded(record->files, file.filename());
  return listed != nullptr && !is_as_recorded(file.parent_path(), *listed);
}

}  // namespace tracta
