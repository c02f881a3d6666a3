#include "mri/tract_io/bundle_maps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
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
  return places;
}

/// A part of a path that may name a subject or a session.
struct PathLabel {
  std::string text;
  bool is_folder;
};

/// "sub" for sub-01, and "p" for p7. Nothing for a label without a number, or with another of BIDS's keys.
std::optional<std::string_view> series_of(std::string_view label) {
  if (label.starts_with("sub-") || label.starts_with("ses-")) return label.substr(0, 3);
  const std::size_t digit = label.find_first_of("0123456789");
  if (digit == label.npos || (digit > 1 && label.find('-') < digit - 1)) return std::nullopt;
  return label.substr(0, digit);
}

/// Its folders, the start of its name up to the first number or BIDS subject, and its BIDS session.
std::vector<PathLabel> labels_of(const Path& file) {
  std::vector<PathLabel> labels;
  for (const Path& folder : file.parent_path().relative_path()) labels.push_back({folder, true});
  const std::string name = file.filename();
  bool has_start = false;
  for (const std::string_view word : words(name, "_.")) {
    const std::string start(name.data(), word.data() + word.size());
    if (word.starts_with("ses-")) {
      labels.push_back({std::string(word), false});
    } else if (!has_start && series_of(start)) {
      labels.push_back({start, false});
      has_start = true;
    }
  }
  return labels;
}

using Swaps = std::map<std::string, std::string>;

/// In the file's name a label counts only before an underscore, so md/md.nii.gz never becomes fa/fa.nii.gz.
Path with_swaps(const Path& file, const Swaps& swaps) {
  Path path;
  for (const Path& folder : file.parent_path())
    path /= swaps.contains(folder) ? Path(swaps.at(folder)) : folder;
  std::string name = "_" + file.filename().string();
  for (const auto& [from, to] : swaps) replace_all(name, fmt::format("_{}_", from), fmt::format("_{}_", to));
  return path / name.substr(1);
}

/// The map's path with labels of the fibres' in place of its own: each pair of folders or of one series, and
/// all pairs of one series at once. That finds the fibres' own map across sessions, in a parallel tree, and
/// in a folder that all subjects share.
std::vector<Path> paths_of_own_map(const Path& fibres, const Path& map) {
  const std::vector<PathLabel> own = labels_of(fibres), other = labels_of(map);
  std::vector<Path> paths;
  Swaps all_series;
  for (const PathLabel& from : other) {
    for (const PathLabel& to : own) {
      if (std::ranges::count(own, from.text, &PathLabel::text) > 0 ||
          std::ranges::count(other, to.text, &PathLabel::text) > 0)
        continue;
      const bool is_series = series_of(from.text) && series_of(from.text) == series_of(to.text);
      if (is_series) all_series.emplace(from.text, to.text);
      if (is_series || (from.is_folder && to.is_folder))
        paths.push_back(with_swaps(map, {{from.text, to.text}}));
    }
  }
  paths.push_back(with_swaps(map, all_series));
  std::erase(paths, map);
  return paths;
}

}  // namespace

Path in_folder_of(const Path& fibres, std::string path) {
  replace_all(path, kFolderMark, folder_of_fibres(fibres).string());
  return path;
}

Path map_for_fibres(const Path& fibres, std::string map) {
  if (map.find(kFolderMark) != std::string::npos) return in_folder_of(fibres, std::move(map));
  std::error_code missing;
  const Path fibre_folder = canonical(folder_of_fibres(fibres), missing);
  const Path map_folder = canonical(absolute(Path(map)).parent_path(), missing);
  // Opening them gives the better message.
  if (fibre_folder.empty() || !exists(Path(map), missing)) return map;
  std::vector<std::string> names{Path(map).filename()};
  for (const std::string& suffix : image_suffixes())
    names.push_back(fmt::format("{}.{}", without_gz(map).stem().string(), suffix));
  for (const std::string& name : names) {
    std::vector<Path> places = places_for_own_map(fibre_folder, map_folder, name);
    std::ranges::move(paths_of_own_map(fibre_folder / fibres.filename(), map_folder / name),
                      std::back_inserter(places));
    for (const Path& own : places) {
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
