// Finds a scan's .bval and .bvec. A table of the right length from another scan would fit without a sign of
// trouble, so one that could belong to another is never taken.
#include <fmt/core.h>

#include <vector>

#include "base/core/text.hpp"
#include "mri/volume_io/bids.hpp"
#include "mri/volume_io/gradient_files.hpp"
#include "mri/volume_io/image_file.hpp"

namespace tracta::mri {
namespace {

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
    for (const std::vector<Path>& tables : bids_files_for(scan_, extension_)) {
      if (const auto table = only_one(tables)) return is_shared_with(*table, scan_) ? table : std::nullopt;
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

  std::optional<Path> only_one(const std::vector<Path>& tables) const {
    if (tables.size() > 1) {
      throw file_error(
          scan_, fmt::format("both {} and {} could be its table", tables[0].string(), tables[1].string()),
          fmt::format("Name the right one with --{}", extension_));
    }
    return tables.empty() ? std::nullopt : std::optional(tables.front());
  }

  template <class Predicate>
  std::optional<Path> only_file(const Path& folder, Predicate fits) const {
    std::vector<Path> tables;
    for (const std::string& name : file_names_in(folder)) {
      if (fits(name)) tables.push_back(folder / name);
    }
    return only_one(tables);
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
