// Finds a scan's .bval and .bvec. A table of the right length from another scan would fit without a sign of
// trouble, so one that could belong to another is never taken.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/core/text.hpp"
#include "base/io/suffixes.hpp"
#include "mri/volume_io/gradient_files.hpp"
#include "mri/volume_io/image_file.hpp"

namespace tracta::mri {
namespace {

/// In order. None where the folder cannot be listed.
std::set<std::string> file_names_in(const Path& folder) {
  std::set<std::string> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, ignored))
    names.insert(entry.path().filename().string());
  return names;
}

/// "a.b.nii.gz" gives "a.b".
std::string stem_of_image(const Path& name) { return without_gz(name).stem().string(); }

bool is_named_as_image(const std::string& name) {
  const std::string ending = lower_case(name.substr(stem_of_image(name).size()));
  return std::ranges::count(words(".nii .nii.gz .hdr .hdr.gz .nrrd .nhdr .mif .mif.gz .mih"), ending) > 0;
}

/// Such as {"sub-01", "dir-AP"} for sub-01_dir-AP_dwi. Nothing for a name that BIDS gives no diffusion scan.
std::optional<std::set<std::string_view>> bids_entities(std::string_view stem) {
  std::vector<std::string_view> parts = split(stem, '_');
  if (parts.back() != "dwi") return std::nullopt;
  parts.pop_back();
  const auto is_entity = [](std::string_view part) { return part.find('-') != std::string_view::npos; };
  if (!std::ranges::all_of(parts, is_entity)) return std::nullopt;
  return std::set<std::string_view>(parts.begin(), parts.end());
}

class GradientSearch {
 public:
  GradientSearch(const Path& scan, std::string_view extension)
      : scan_(scan), extension_(extension), stem_(stem_of_image(scan.filename())) {}

  std::optional<Path> of_its_name() const {
    Path usual = scan_.parent_path() / (stem_ + "." + extension_);
    std::error_code missing;
    // Once eddy has turned the volumes, any other vectors describe its input.
    Path turned = scan_.parent_path() / (stem_ + ".eddy_rotated_bvecs");
    if (extension_ == "bvec" && exists(turned, missing)) return turned;
    if (exists(usual, missing)) return usual;
    return only_file(scan_.parent_path(),
                     [&](const std::string& name) { return is_table(name, stem_ + "."); });
  }

  /// The nearest whose entities are among the scan's, from its own folder up to the dataset's root.
  std::optional<Path> inherited() const {
    const auto own = bids_entities(stem_);
    if (!own || !stem_.starts_with("sub-")) return std::nullopt;
    std::vector<Path> folders{absolute(scan_).lexically_normal().parent_path()};
    for (const std::string_view level : {"dwi", "ses-", "sub-"}) {
      if (folders.back().filename().string().starts_with(level))
        folders.push_back(folders.back().parent_path());
    }
    std::error_code missing;
    const bool is_in_dataset = exists(folders.back() / "dataset_description.json", missing);
    const auto applies = [&](const std::string& name) {
      const std::string stem = Path(name).stem().string();
      const auto entities = bids_entities(stem);
      return name == stem + "." + extension_ && entities && std::ranges::includes(*own, *entities) &&
             (is_in_dataset || stem.starts_with("sub-"));
    };
    for (const Path& folder : folders) {
      if (auto table = only_file(folder, applies)) return is_shared(*table, *own) ? table : std::nullopt;
    }
    return std::nullopt;
  }

  /// FSL keeps bvals and bvecs beside `data`. Another scan gets them only if it is the folder's only one.
  std::optional<Path> of_its_folder() const {
    const Path folder = scan_.parent_path();
    std::error_code missing;
    if (!exists(scan_, missing)) return std::nullopt;
    auto table = only_file(folder, [&](const std::string& name) { return is_table(name, ""); });
    if (!table || stem_ == "data") return table;
    for (const std::string& name : file_names_in(folder)) {
      const bool is_own = name == scan_.filename();
      if ((is_own || is_named_as_image(name)) && may_be_scan(folder / name) != is_own) return std::nullopt;
    }
    return table;
  }

 private:
  bool is_table(const std::string& name, const std::string& start) const {
    const std::string ending = name.starts_with(start) ? lower_case(name.substr(start.size())) : "";
    return ending == extension_ || ending == extension_ + "s";
  }

  template <class Predicate>
  std::optional<Path> only_file(const Path& folder, Predicate fits) const {
    std::optional<Path> found;
    for (const std::string& name : file_names_in(folder)) {
      if (!fits(name)) continue;
      if (found) {
        throw file_error(
            scan_,
            fmt::format("both {} and {} could be its table", found->string(), (folder / name).string()),
            fmt::format("Name the right one with --{}", extension_));
      }
      found = folder / name;
    }
    return found;
  }

  /// Not so for a scan that was processed or resampled since, or for a table that has a scan of its own. The
  /// magnitude and the phase of one scan do share theirs.
  static bool is_shared(const Path& table, const std::set<std::string_view>& scan_entities) {
    const std::string stem = table.stem().string();
    const auto table_entities = bids_entities(stem);
    const auto adds = [&](auto is_such) {
      return std::ranges::any_of(
          scan_entities, [&](auto entity) { return !table_entities->contains(entity) && is_such(entity); });
    };
    if (adds([](auto entity) { return entity.starts_with("desc-") || entity.starts_with("space-"); }))
      return false;
    return !adds([](auto entity) { return !entity.starts_with("part-"); }) ||
           std::ranges::none_of(file_names_in(table.parent_path()), [&](const std::string& name) {
             return is_named_as_image(name) && stem_of_image(name) == stem;
           });
  }

  /// A tensor takes seven volumes to fit. An image that cannot be read may have as many.
  static bool may_be_scan(const Path& image) {
    try {
      return read_image_header(image, {}).image.volumes >= 7;
    } catch (const Error&) {
      return true;
    }
  }

  const Path& scan_;
  std::string extension_;
  std::string stem_;
};

}  // namespace

std::optional<Path> gradient_file_beside(const Path& scan, std::string_view extension) {
  const GradientSearch search(scan, extension);
  if (auto table = search.of_its_name()) return table;
  if (auto table = search.inherited()) return table;
  return search.of_its_folder();
}

Error missing_table_error(const Path& scan, bool has_bval, bool has_bvec) {
  return file_error(
      scan,
      fmt::format(
          "it has no gradient table: no {} file of its name lies beside it, and no other is surely its own",
          has_bval   ? ".bvec"
          : has_bvec ? ".bval"
                     : ".bval or .bvec"),
      "Name the files with --bval and --bvec, or an MRtrix table with --grad");
}

}  // namespace tracta::mri
