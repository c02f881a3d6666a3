#include "mri/tract_io/bundle_maps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/core/text.hpp"
#include "base/io/suffixes.hpp"
#include "mri/volume_io/image_formats.hpp"

namespace tracta::mri {
namespace {

constexpr std::string_view kFolderMark = "{folder}";

Path folder_of_fibres(const Path& fibres) {
  // A shell ends the name of a .trx folder with a slash.
  const Path folder = (fibres.has_filename() ? fibres : fibres.parent_path()).parent_path();
  return folder.empty() ? "." : folder;
}

/// Where the fibres' subject would keep its own such map: in each folder that holds the fibres and not the
/// map, and at the map's place in the first of them. Both folders are absolute and free of links.
std::vector<Path> places_for_own_map(const Path& fibre_folder, const Path& map_folder,
                                     const std::string& name) {
  if (fibre_folder == map_folder) return {};
  const auto [own, other] = std::ranges::mismatch(fibre_folder, map_folder);
  std::vector<Path> places{fibre_folder / name};
  Path shared;
  for (auto part = fibre_folder.begin(); part != own; ++part) shared /= *part;
  for (Path folder = fibre_folder; folder != shared; folder = folder.parent_path())
    places.push_back(folder / name);
  if (own == fibre_folder.end() || other == map_folder.end()) return places;
  Path twin = shared / *own;
  for (auto part = std::next(other); part != map_folder.end(); ++part) twin /= *part;
  places.push_back(twin / name);
  // BIDS begins a file's name with its subject's.
  if (const std::string subject = other->string(); name.starts_with(subject + "_"))
    places.push_back(twin / (own->string() + name.substr(subject.size())));
  return places;
}

}  // namespace

Path map_for_fibres(const Path& fibres, std::string map) {
  if (map.find(kFolderMark) != std::string::npos) {
    replace_all(map, kFolderMark, folder_of_fibres(fibres).string());
    return map;
  }
  std::error_code missing;
  const Path fibre_folder = canonical(folder_of_fibres(fibres), missing);
  const Path map_folder = canonical(absolute(Path(map)).parent_path(), missing);
  // Opening them gives the better message.
  if (fibre_folder.empty() || !exists(Path(map), missing)) return map;
  std::vector<std::string> names{Path(map).filename()};
  for (const std::string& suffix : image_suffixes())
    names.push_back(fmt::format("{}.{}", without_gz(map).stem().string(), suffix));
  for (const std::string& name : names) {
    for (const Path& own : places_for_own_map(fibre_folder, map_folder, name)) {
      if (!exists(own, missing) || equivalent(own, map, missing)) continue;
      throw file_error(
          fibres,
          fmt::format("it has its own {}, so {} may be another subject's", proximate(own).string(), map),
          fmt::format("For its own, write --map NAME='{}/{}'; a path from {} to the other is taken as meant",
                      kFolderMark, own.lexically_relative(fibre_folder).string(), kFolderMark));
    }
  }
  return map;
}

}  // namespace tracta::mri
