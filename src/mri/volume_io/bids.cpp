#include "mri/volume_io/bids.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "base/io/suffixes.hpp"

namespace tracta::mri {

std::set<std::string> file_names_in(const Path& folder) {
  std::set<std::string> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored))
    names.insert(entry.path().filename().string());
  return names;
}

std::string stem_of_image(const Path& name) { return without_gz(name).stem().string(); }

bool is_named_as_image(const std::string& name) {
  const std::string ending = lower_case(name.substr(stem_of_image(name).size()));
  return std::ranges::count(words(".nii .nii.gz .hdr .hdr.gz .nrrd .nhdr .mif .mif.gz .mih"), ending) > 0;
}

std::optional<BidsName> parse_bids_name(std::string_view stem) {
  std::vector<std::string_view> parts = split(stem, '_');
  BidsName name{.suffix = std::string(parts.back())};
  if (name.suffix != "dwi" && name.suffix != "epi") return std::nullopt;
  parts.pop_back();
  for (const std::string_view part : parts) {
    if (part.find('-') == std::string_view::npos) return std::nullopt;
    name.entities.emplace(part);
  }
  return name;
}

std::vector<Path> bids_levels(const Path& image) {
  std::vector<Path> folders{absolute(image).lexically_normal().parent_path()};
  const std::string_view kind = folders.back().filename() == "fmap" ? "fmap" : "dwi";
  for (const std::string_view level : {kind, std::string_view("ses-"), std::string_view("sub-")}) {
    if (folders.back().filename().string().starts_with(level))
      folders.push_back(folders.back().parent_path());
  }
  return folders;
}

std::vector<std::vector<Path>> bids_files_for(const Path& image, std::string_view extension) {
  const std::string own_stem = stem_of_image(image);
  const auto own = parse_bids_name(own_stem);
  if (!own || !own_stem.starts_with("sub-")) return {};
  const std::vector<Path> folders = bids_levels(image);
  std::error_code missing;
  const bool is_in_dataset = exists(folders.back() / "dataset_description.json", missing);
  std::vector<std::vector<Path>> levels;
  for (const Path& folder : folders) {
    std::vector<Path>& files = levels.emplace_back();
    for (const std::string& name : file_names_in(folder)) {
      const std::string stem = Path(name).stem().string();
      const auto other = parse_bids_name(stem);
      if (name == stem + "." + std::string(extension) && other && other->suffix == own->suffix &&
          std::ranges::includes(own->entities, other->entities) &&
          (is_in_dataset || stem.starts_with("sub-"))) {
        files.push_back(folder / name);
      }
    }
  }
  return levels;
}

bool is_shared_with(const Path& file, const Path& image) {
  const std::string stem = file.stem().string();
  const BidsName of_file = parse_bids_name(stem).value();
  const BidsName of_image = parse_bids_name(stem_of_image(image)).value();
  const auto adds = [&](auto is_such) {
    return std::ranges::any_of(of_image.entities, [&](const std::string& entity) {
      return !of_file.entities.contains(entity) && is_such(entity);
    });
  };
  if (adds([](const auto& entity) { return entity.starts_with("desc-") || entity.starts_with("space-"); }))
    return false;
  return !adds([](const auto& entity) { return !entity.starts_with("part-"); }) ||
         std::ranges::none_of(file_names_in(file.parent_path()), [&](const std::string& name) {
           return is_named_as_image(name) && stem_of_image(name) == stem;
         });
}

}  // namespace tracta::mri
