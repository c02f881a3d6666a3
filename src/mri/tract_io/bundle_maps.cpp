#include "mri/tract_io/bundle_maps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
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

/// A word of a path that may name a subject or a session.
struct PathWord {
  std::string_view text;
  bool is_folder;
};

/// They are views of `path`, between its slashes, dots and underscores.
std::vector<PathWord> words_of(const std::string& path) {
  std::vector<PathWord> found;
  for (const std::string_view word : words(path, "/._"))
    found.push_back({word, word.data() < path.data() + path.rfind('/')});
  return found;
}

/// Such as sub-01 and sub-x, or p7 and p12.
bool are_of_one_series(std::string_view a, std::string_view b) {
  const auto series = [](std::string_view word) { return word.substr(0, word.find_first_of("-0123456789")); };
  return series(a) != a && series(b) != b && series(a) == series(b);
}

/// The map's path with words of the fibres' in place of its own: each pair of one series, all of those at
/// once, and each pair of folders. That finds the fibres' own map across sessions, in a parallel tree, and in
/// a folder that all subjects share.
std::vector<Path> paths_of_own_map(const std::string& fibres, const std::string& map) {
  const std::vector<PathWord> own = words_of(fibres), other = words_of(map);
  using Swaps = std::map<std::string_view, std::string_view>;
  std::vector<Swaps> all_swaps(1);
  for (const PathWord& from : other) {
    for (const PathWord& to : own) {
      if (std::ranges::count(own, from.text, &PathWord::text) > 0 ||
          std::ranges::count(other, to.text, &PathWord::text) > 0)
        continue;
      const bool is_series = are_of_one_series(from.text, to.text);
      if (is_series) all_swaps[0].emplace(from.text, to.text);
      if (is_series || (from.is_folder && to.is_folder)) all_swaps.push_back({{from.text, to.text}});
    }
  }
  std::vector<Path> paths;
  for (const Swaps& swaps : all_swaps) {
    std::string path = map;
    for (auto word = other.rbegin(); word != other.rend(); ++word) {
      if (const auto swap = swaps.find(word->text); swap != swaps.end())
        path.replace(static_cast<std::size_t>(word->text.data() - map.data()), word->text.size(),
                     swap->second);
    }
    if (path != map) paths.emplace_back(path);
  }
  return paths;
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
