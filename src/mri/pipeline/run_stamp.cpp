#include "mri/pipeline/run_stamp.hpp"

#include <algorithm>
#include <fstream>

#include "base/core/checksum.hpp"
#include "base/core/limits.hpp"
#include "base/core/progress.hpp"
#include "base/core/result_folder.hpp"
#include "base/io/utf8.hpp"
#include "mri/volume_io/bids.hpp"
#include "mri/volume_io/sidecar_file.hpp"

namespace tracta::mri {
namespace {

constexpr int kRunStampFormat = 1;

std::uint32_t checksum_of_text(std::string_view text) { return crc32_of(std::as_bytes(std::span(text))); }

/// One without a name is known by its place.
std::string name_of_dataset(const Path& dataset) {
  std::vector<std::string> names;
  try {
    names = values_of(read_sidecar_keys(dataset / "dataset_description.json"), "Name");
  } catch (const Error&) {
    names.clear();
  }
  return names.empty() || names[0].empty() ? canonical(dataset / ".").string() : names[0];
}

}  // namespace

nlohmann::json describe_sources(const Path& dataset, std::span<const Path> files,
                                const Execution& execution) {
  nlohmann::json sources{{"study", checksum_of_text(name_of_dataset(dataset))},
                         {"files", nlohmann::json::array()}};
  for (const Path& file : files) {
    throw_if_cancelled(execution);
    const std::optional<RecordedFile> found = measure_file(file);
    const std::string name = file.filename();
    sources["files"].push_back({{"name", valid_utf8(name, BadBytes::mark)},
                                {"is_image", is_named_as_image(name)},
                                {"bytes", found ? found->bytes : 0},
                                {"crc32", found ? found->crc32 : 0}});
  }
  return sources;
}

bool are_of_one_study(const nlohmann::json& sources, const nlohmann::json& others) {
  if (!sources.contains("study") || !others.contains("study") || !others.contains("files")) return false;
  const nlohmann::json& theirs = others["files"];
  return sources["study"] == others["study"] ||
         std::ranges::any_of(sources["files"], [&](const nlohmann::json& file) {
           return file["is_image"] == true && std::ranges::find(theirs, file) != theirs.end();
         });
}

bool is_same_work(const RunStamp& earlier, const RunStamp& stamp) {
  return earlier.settings == stamp.settings && earlier.sources.contains("files") &&
         earlier.sources["files"] == stamp.sources["files"];
}

void write_run_stamp(Outputs& outputs, const Path& folder, const RunStamp& stamp) {
  const nlohmann::ordered_json json{
      {"tracta_run", kRunStampFormat}, {"settings", stamp.settings}, {"sources", stamp.sources}};
  outputs.create(folder / kRunFile)
      .write(json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

std::optional<RunStamp> read_run_stamp(const Path& folder) {
  const Path file = folder / kRunFile;
  if (std::error_code error; file_size(file, error) > kMaxHeaderBytes || error) return std::nullopt;
  nlohmann::json json = nlohmann::json::parse(std::ifstream(file), nullptr, false);
  if (!json.is_object() || json["tracta_run"] != kRunStampFormat) return std::nullopt;
  return RunStamp{std::move(json["settings"]), std::move(json["sources"])};
}

}  // namespace tracta::mri
