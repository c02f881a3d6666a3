#include "mri/volume_io/sidecar_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/core/limits.hpp"
#include "base/io/byte_source.hpp"
#include "base/io/utf8.hpp"
#include "mri/volume_io/bids.hpp"

namespace tracta::mri {
namespace {

std::set<std::string> entities_of_sidecar(const Path& file) {
  return parse_bids_name(file.stem().string()).value().entities;
}

nlohmann::json parse_sidecar(const Path& sidecar) {
  constexpr std::string_view kCure = "Correct it, and save it as UTF-8";
  if (file_bytes(sidecar) > kMaxHeaderBytes)
    throw file_error(sidecar, fmt::format("it is over the limit of {} MiB", kMaxHeaderBytes >> 20), kCure);
  const std::string bytes = open_file(sidecar)->read_text(kMaxHeaderBytes);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
    throw file_error(sidecar, "it is UTF-16", kCure);
  // Converters copy a hospital's name in the scanner's own encoding.
  const std::string text = valid_utf8(bytes, BadBytes::mark);
  try {
    nlohmann::json json = nlohmann::json::parse(text, nullptr, true, true);
    if (json.is_object()) return json;
  } catch (const nlohmann::json::parse_error& error) {
    // The library's message quotes the file, which may name the patient there.
    const auto line = 1 + std::ranges::count(std::string_view(text).substr(0, error.byte - 1), '\n');
    throw file_error(sidecar, fmt::format("it is not valid JSON at line {}", line), kCure);
  } catch (const nlohmann::json::out_of_range&) {
    throw file_error(sidecar, "it holds a number that is too large", kCure);
  }
  throw file_error(sidecar, "it is not a JSON object of keys and values", kCure);
}

}  // namespace

std::vector<Path> sidecars_of(const Path& image) {
  const std::string stem = stem_of_image(image);
  std::vector<Path> sidecars;
  std::vector<std::vector<Path>> levels = bids_files_for(image, "json");
  for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
    std::erase_if(*level, [&](const Path& file) { return !is_shared_with(file, image); });
    std::ranges::stable_sort(*level, {}, [](const Path& file) { return entities_of_sidecar(file).size(); });
    const auto rival = std::ranges::adjacent_find(*level, [](const Path& wider, const Path& narrower) {
      return !std::ranges::includes(entities_of_sidecar(narrower), entities_of_sidecar(wider));
    });
    if (rival != level->end()) {
      throw file_error(
          image, fmt::format("both {} and {} could be its sidecar", rival[0].string(), rival[1].string()),
          "BIDS allows one in each folder, so merge them");
    }
    sidecars.insert(sidecars.end(), level->begin(), level->end());
  }
  for (const char* extension : {".json", ".JSON"}) {
    const Path own = image.parent_path() / (stem + extension);
    // A link that leads nowhere, as in a dataset that is not yet fetched, is not passed over.
    if (std::error_code missing; !exists(symlink_status(own, missing))) continue;
    std::erase(sidecars, absolute(own).lexically_normal());
    sidecars.push_back(own);
    break;
  }
  return sidecars;
}

HeaderKeys read_sidecar_keys(const Path& sidecar) {
  const nlohmann::json json = parse_sidecar(sidecar);
  HeaderKeys keys;
  for (const auto& key : json.items()) {
    if (key.value().is_object()) continue;
    // A single value gives itself.
    for (const nlohmann::json& item : key.value()) {
      if (item.is_structured() || item.is_null()) continue;
      keys[key.key()].push_back(item.is_string() ? item.get<std::string>() : item.dump());
    }
  }
  return keys;
}

}  // namespace tracta::mri
