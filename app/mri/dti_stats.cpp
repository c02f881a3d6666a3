#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "app/cli/tables.hpp"
#include "app/commands.hpp"
#include "app/mri/inputs.hpp"
#include "app/mri/map_options.hpp"
#include "base/core/text.hpp"
#include "base/io/csv.hpp"
#include "base/math/algebra.hpp"
#include "mri/dti/measures.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/region_statistics.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/label_table.hpp"

namespace tracta::app {
namespace {

struct Subject {
  std::string name;
  /// Unscaled float32, on the mask's grid.
  std::vector<std::pair<std::string_view, Image>> maps;
  /// Where the maps were fitted.
  Mask mask;
};

std::optional<Path> find_fitted_map(const Path& folder, std::string_view name) {
  std::optional<Path> found;
  for (const std::string_view format : {"nii.gz", "nii", "nrrd"}) {
    const Path file = folder / fmt::format("{}.{}", name, format);
    if (std::error_code missing; !exists(file, missing)) continue;
    if (found) {
      throw file_error(
          folder,
          fmt::format("it holds both {} and {}", found->filename().string(), file.filename().string()),
          "Remove the one that is out of date");
    }
    found = file;
  }
  return found;
}

Subject load_subject(Session& session, const Path& folder) {
  if (std::error_code missing; !is_directory(folder, missing)) {
    throw file_error(folder, "this is not a folder", "Give a folder that `tracta dti fit` wrote");
  }
  Subject subject{(absolute(folder) / "").lexically_normal().parent_path().filename()};
  for (std::size_t index = 0; index < mri::kMapNames.size(); ++index) {
    if (mri::map_volumes(static_cast<Map>(index)) != 1) continue;
    const std::string_view name = mri::kMapNames[index];
    const std::optional<Path> file = find_fitted_map(folder, name);
    if (!file) continue;
    subject.maps.emplace_back(name, mri::as_float32(load_scalar_image(session, *file)));
    if (!same_grid(subject.maps.front().second.grid, subject.maps.back().second.grid)) {
      throw file_error(*file, "its grid is not that of the other maps in its folder",
                       "Fit the scan again into an empty folder");
    }
  }
  if (subject.maps.empty())
    throw file_error(folder, "it holds no map such as fa.nii.gz",
                     "Give a folder that `tracta dti fit` wrote");

  const Grid& grid = subject.maps.front().second.grid;
  // Every map is 0 outside the mask that was used, and where a voxel could not be fitted.
  subject.mask = {grid, std::vector<std::uint8_t>(grid.voxel_count())};
  for (const auto& [name, map] : subject.maps) {
    std::ranges::transform(subject.mask.inside, mri::nonzero_mask(map).inside, subject.mask.inside.begin(),
                           std::bit_or());
  }
  if (const std::optional<Path> file = find_fitted_map(folder, "mask")) {
    const Mask mask = mri::resampled(mri::nonzero_mask(load_image(session, *file)), grid);
    std::ranges::transform(subject.mask.inside, mask.inside, subject.mask.inside.begin(), std::bit_and());
    // A few are in every scan.
    if (const std::size_t unfit = mri::count_inside(mask) - mri::count_inside(subject.mask);
        unfit > mri::count_inside(mask) / 1000) {
      warn(session.execution(), fmt::format("{}: voxels of its mask that have no fit, and are left out: {}.",
                                            folder.string(), unfit));
    }
  }
  return subject;
}

std::string for_subject(std::string text, const Subject& subject) {
  replace_all(text, "{subject}", subject.name);
  return text;
}

struct NamedVoxels {
  std::string name;
  mri::VoxelList voxels;
};

/// The regions that the command line names.
class RegionChoice {
 public:
  explicit RegionChoice(Session& session)
      : session_(session), rois_(named_values(session, "--roi", "genu=0,25,5,4")) {
    if (!session.arguments().given("--label-table")) return;
    if (!session.arguments().given("--labels"))
      throw UsageError("--label-table names the labels of an image. Give that with --labels.");
    session.outputs().protect(session.arguments().text("--label-table"));
    label_names_ = mri::read_label_table(session.arguments().text("--label-table"));
    for (const NamedValue& roi : rois_) ++name_uses_[roi.name];
    for (const auto& [label, name] : label_names_) ++name_uses_[name];
  }

  std::vector<NamedVoxels> in(const Subject& subject) {
    std::vector<NamedVoxels> regions;
    regions.reserve(rois_.size());
    for (const auto& [name, text] : rois_) {
      regions.push_back(
          {name, mri::region_voxels(load_region(session_, for_subject(text, subject)), subject.mask)});
    }
    if (session_.arguments().given("--labels")) {
      const Path file = for_subject(session_.arguments().text("--labels"), subject);
      auto labels = mri::label_voxels(load_scalar_image(session_, file), subject.mask);
      if (!labels)
        throw file_error(file, "it holds numbers that are not whole, so they are no labels",
                         "Resample labels by nearest neighbour only");
      if (labels->empty())
        throw file_error(file, "it holds no label but 0", "Check that it is the right image");
      for (auto& [label, voxels] : *labels) regions.push_back({label_name(label), std::move(voxels)});
    }
    if (regions.empty())
      regions.push_back(
          {"mask", mri::region_voxels(std::make_shared<const Mask>(subject.mask), subject.mask)});
    return regions;
  }

 private:
  std::string label_name(std::int64_t label) const {
    const auto named = label_names_.find(label);
    if (named != label_names_.end()) {
      return name_uses_.at(named->second) == 1 ? named->second : fmt::format("{} ({})", named->second, label);
    }
    if (!label_names_.empty()) {
      warn(session_.execution(), fmt::format("{}: some labels have no name there, and go by their numbers.",
                                             session_.arguments().text("--label-table")));
    }
    return std::to_string(label);
  }

  Session& session_;
  std::vector<NamedValue> rois_;
  std::map<std::int64_t, std::string> label_names_;
  std::map<std::string, std::size_t> name_uses_;
};

/// Returns how many rows it added.
std::size_t tabulate_subject(const Subject& subject, const std::vector<NamedVoxels>& regions, Table& table,
                             const Execution& execution) {
  for (const NamedVoxels& region : regions) {
    throw_if_cancelled(execution);
    for (const auto& [name, map] : subject.maps) {
      const auto [moments, median] = mri::summarise_region(mri::float_samples(map), region.voxels);
      table.add_row({table.name_cell(subject.name), table.name_cell(region.name), std::string(name),
                     std::to_string(moments.count), csv_number(moments.mean()), csv_number(moments.sd()),
                     csv_number(median)});
    }
  }
  const auto is_empty = [](const NamedVoxels& region) { return region.voxels.empty(); };
  if (const auto empty = std::ranges::count_if(regions, is_empty); empty > 0) {
    warn(execution,
         fmt::format(
             "subject {} has no fitted voxel in the region {}{}. Check that regions are in the scan's space.",
             excerpt(subject.name), excerpt(std::ranges::find_if(regions, is_empty)->name),
             empty > 1 ? fmt::format(" or in {} more", empty - 1) : ""));
  }
  return regions.size() * subject.maps.size();
}

void run_dti_stats(Session& session) {
  const std::vector<std::string>& folders = session.arguments().texts("DIR");
  choose_cpu_backend(session.execution());
  RegionChoice regions(session);
  Table table(session);
  table.add_row({"subject", "region", "map", "n", "mean", "sd", "median"});
  Progress progress(session.execution(), "Measuring", folders.size());
  std::set<std::string> names;
  std::size_t rows = 0;
  for (const std::string& folder : folders) {
    const Subject subject = load_subject(session, folder);
    if (!names.insert(subject.name).second) {
      warn(session.execution(),
           fmt::format("several folders are named {}, so only their order tells their rows apart. "
                       "Name each folder, or a link to it, after its subject.",
                       excerpt(subject.name)));
    }
    rows += tabulate_subject(subject, regions.in(subject), table, session.execution());
    progress.advance(1);
  }
  session.summary().update({{"subjects", folders.size()}, {"rows", rows}});
  table.finish();
}

}  // namespace

Command dti_stats_command() {
  return {
      .name = "dti stats",
      .summary = "Tabulate the maps of many subjects within regions",
      .example =
          "tracta dti stats fits/* --roi genu=0,25,5,4 --labels 'atlas/{subject}.nii.gz' -o regions.csv",
      .parameters =
          {
              {.name = "DIR",
               .help = "Folders that `dti fit` wrote, each named after its subject",
               .required = true,
               .repeats = true},
              {.name = "--roi",
               .value = "NAME=REGION",
               .help = fmt::format("A region to measure (default: the fit's mask): {}", mri::kRegionForms),
               .repeats = true},
              {"--labels", "FILE",
               "An image whose every label is a region. Here and in --roi, {subject} is the folder's name"},
              {"--label-table", "FILE", "The labels' names: a colour table, CSV or TSV"},
              table_parameter(),
          },
      .run = run_dti_stats,
  };
}

}  // namespace tracta::app
