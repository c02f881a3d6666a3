#include "mri/pipeline/region_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/core/progress.hpp"
#include "base/core/result_record.hpp"
#include "base/core/text.hpp"
#include "base/core/threads.hpp"
#include "base/device/cpu_backend.hpp"
#include "mri/dti/measures.hpp"
#include "mri/pipeline/map_files.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/label_image.hpp"
#include "mri/volume_io/label_table.hpp"

namespace tracta::mri {
namespace {

struct SubjectMaps {
  /// Unscaled float32, on the mask's grid.
  std::vector<std::pair<std::string_view, Image>> maps;
  /// Where the maps were fitted.
  Mask mask;
};

std::optional<ImageHeader> map_header(const Subject& subject, std::string_view name, Job& job) {
  if (subject.folder.empty()) {
    const auto found = subject.maps.find(std::string(name));
    return found == subject.maps.end() ? std::nullopt : std::optional(note_image(found->second, job));
  }
  const std::optional<Path> file = find_map_file(subject.folder, name);
  return file ? std::optional(load_header(*file, job)) : std::nullopt;
}

SubjectMaps load_subject(const Subject& subject, Job& job) {
  const Path place = subject.folder.empty() ? Path(subject.name) : subject.folder;
  if (std::error_code missing; !subject.folder.empty() && !is_directory(place, missing))
    throw file_error(place, "this is not a folder", "Give a folder that `tracta dti fit` wrote");
  const std::optional<ResultRecord> record =
      subject.folder.empty() ? std::nullopt : read_record(place / kRecordFile);
  SubjectMaps loaded;
  for (std::size_t index = 0; index < kMapNames.size(); ++index) {
    if (map_volumes(static_cast<Map>(index)) != 1) continue;
    const std::optional<ImageHeader> header = map_header(subject, kMapNames[index], job);
    if (!header) continue;
    if (record && std::ranges::count(record->older, header->path.filename().string()) > 0) {
      throw file_error(header->path, "it is not of the run that made the other maps in its folder",
                       "Move it away, or fit the scan again with this map in --maps");
    }
    loaded.maps.emplace_back(kMapNames[index], as_float32(load_scalar_image(*header, job)));
    if (!same_grid(loaded.maps.front().second.grid, loaded.maps.back().second.grid)) {
      throw file_error(header->path, "its grid is not that of the other maps in its folder",
                       "Fit the scan again into an empty folder");
    }
  }
  if (loaded.maps.empty())
    throw file_error(place, "it holds no map such as fa.nii.gz", "Give a folder that `tracta dti fit` wrote");

  const Grid& grid = loaded.maps.front().second.grid;
  // Every map is 0 outside the mask that was used, and where a voxel could not be fitted.
  loaded.mask = {grid, std::vector<std::uint8_t>(grid.voxel_count())};
  std::vector<std::uint8_t>& inside = loaded.mask.inside;
  for (const auto& [name, map] : loaded.maps)
    std::ranges::transform(inside, nonzero_mask(map).inside, inside.begin(), std::bit_or());
  if (const std::optional<ImageHeader> header = map_header(subject, "mask", job)) {
    const Mask mask = resampled(nonzero_mask(load_image(*header, job)), grid);
    std::ranges::transform(inside, mask.inside, inside.begin(), std::bit_and());
    // A few are in every scan.
    if (const std::size_t unfit = count_inside(mask) - count_inside(loaded.mask);
        unfit > count_inside(mask) / 1000) {
      warn(job.execution, fmt::format("{}: voxels of its mask that have no fit, and are left out: {}.",
                                      place.string(), unfit));
    }
  }
  return loaded;
}

RegionSource for_subject(RegionSource source, const Subject& subject) {
  replace_all(source.text, "{subject}", subject.name);
  return source;
}

struct NamedVoxels {
  std::string name;
  VoxelList voxels;
};

class RegionFinder {
 public:
  RegionFinder(const RegionChoice& choice, Job& job) : choice_(choice) {
    if (!choice.label_table) return;
    if (!choice.labels)
      throw UsageError("--label-table names the labels of an image. Give that with --labels.");
    job.protect(*choice.label_table);
    label_names_ = read_label_table(*choice.label_table);
    for (const auto& [name, source] : choice.rois) ++name_uses_[name];
    for (const auto& [label, name] : label_names_) ++name_uses_[name];
  }

  std::vector<NamedVoxels> in(const Subject& subject, const Mask& mask, Job& job) const {
    std::vector<NamedVoxels> regions;
    regions.reserve(choice_.rois.size());
    for (const auto& [name, source] : choice_.rois)
      regions.push_back({name, region_voxels(load_region(for_subject(source, subject), job), mask)});
    if (choice_.labels) {
      const RegionSource source = for_subject(*choice_.labels, subject);
      const ImageHeader header =
          source.image ? note_image(*source.image, job) : load_header(source.text, job);
      for (LabelRegion& region : read_label_regions(header, mask, job.execution))
        regions.push_back({label_name(region, job.execution), std::move(region.voxels)});
    }
    if (regions.empty()) regions.push_back({"mask", region_voxels(std::make_shared<const Mask>(mask), mask)});
    return regions;
  }

 private:
  std::string label_name(const LabelRegion& region, const Execution& execution) const {
    const std::int64_t label = region.label;
    const auto named = label_names_.find(label);
    if (named != label_names_.end())
      return name_uses_.at(named->second) == 1 ? named->second : fmt::format("{} ({})", named->second, label);
    if (!region.name.empty()) return region.name;
    if (!label_names_.empty()) {
      warn(execution, fmt::format("{}: some labels have no name there, and go by their numbers.",
                                  choice_.label_table->string()));
    }
    return std::to_string(label);
  }

  const RegionChoice& choice_;
  std::map<std::int64_t, std::string> label_names_;
  std::map<std::string, std::size_t> name_uses_;
};

SubjectStatistics measure_subject(const Subject& subject, const RegionFinder& finder, Job& job) {
  const SubjectMaps loaded = load_subject(subject, job);
  const std::vector<NamedVoxels> regions = finder.in(subject, loaded.mask, job);
  SubjectStatistics statistics{subject.name};
  for (const auto& [name, map] : loaded.maps) statistics.maps.push_back(name);
  for (const NamedVoxels& region : regions) {
    throw_if_cancelled(job.execution);
    statistics.regions.push_back(region.name);
    for (const auto& [name, map] : loaded.maps)
      statistics.values.push_back(summarise_region(float_samples(map), region.voxels));
  }
  const auto is_empty = [](const NamedVoxels& region) { return region.voxels.empty(); };
  if (const auto empty = std::ranges::count_if(regions, is_empty); empty > 0) {
    warn(job.execution,
         fmt::format(
             "subject {} has no fitted voxel in the region {}{}. Check that regions are in the scan's space.",
             excerpt(subject.name), excerpt(std::ranges::find_if(regions, is_empty)->name),
             empty > 1 ? fmt::format(" or in {} more", empty - 1) : ""));
  }
  return statistics;
}

/// A subject on its way through. What it read and what it warns of wait for its turn.
struct SubjectSlot {
  const Subject* subject = nullptr;
  SubjectStatistics statistics;
  std::vector<Path> inputs;
  std::vector<std::string> warnings;
};

}  // namespace

std::vector<Subject> subjects_in(std::span<const Path> folders) {
  std::vector<std::vector<Path>> paths;
  std::set<Path> whole_paths;
  std::set<Path> last_parts;
  for (const Path& folder : folders) {
    const Path path = (absolute(folder) / "").lexically_normal().parent_path();
    if (!whole_paths.insert(path).second)
      throw UsageError(fmt::format("{}: this folder is given twice.", folder.string()));
    last_parts.insert(path.filename());
    paths.emplace_back(path.begin(), path.end());
  }
  // How many parts all the paths share at one end. Each keeps one at least.
  const auto shared_parts = [&](std::size_t taken, const auto& part) {
    std::size_t count = 0;
    const auto agrees = [&](const std::vector<Path>& path) {
      return taken + count + 1 < path.size() && part(path, count) == part(paths.front(), count);
    };
    while (!paths.empty() && std::ranges::all_of(paths, agrees)) ++count;
    return count;
  };
  const std::size_t leading = shared_parts(0, [](const auto& path, std::size_t i) { return path[i]; });
  const std::size_t trailing =
      shared_parts(leading, [](const auto& path, std::size_t i) { return path.rbegin()[i]; });
  std::vector<Subject> subjects;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::size_t first = last_parts.size() == paths.size() ? paths[i].size() - 1 : leading;
    Path name;
    for (std::size_t part = first; part < paths[i].size() - trailing; ++part) name /= paths[i][part];
    subjects.push_back({name, folders[i]});
  }
  return subjects;
}

void measure_regions(std::span<const Subject> subjects, const RegionChoice& choice,
                     const std::function<void(const SubjectStatistics&)>& take, Job& job) {
  choose_cpu_backend(job.execution);
  // First, since this also finds a folder that a killed job has left half replaced.
  for (const Subject& subject : subjects) {
    if (!subject.folder.empty()) job.protect(subject.folder);
  }
  const RegionFinder finder(choice, job);
  const auto workers =
      static_cast<unsigned>(std::clamp<std::size_t>(subjects.size(), 1, thread_count(job.execution)));
  std::vector<SubjectSlot> slots(pipeline_slots(workers));
  Progress progress(job.execution, "Measuring", subjects.size());
  std::size_t next = 0;
  const auto read = [&](std::size_t slot) {
    if (next == subjects.size()) return false;
    slots[slot] = {&subjects[next++]};
    return true;
  };
  const auto compute = [&](std::size_t index, unsigned /*worker*/) {
    SubjectSlot& slot = slots[index];
    const auto keep_warning = [&](std::string_view message) {
      if (std::ranges::count(slot.warnings, message) == 0) slot.warnings.emplace_back(message);
    };
    Job own{{.threads = 1, .on_warning = keep_warning, .cancel = job.execution.cancel}};
    slot.statistics = measure_subject(*slot.subject, finder, own);
    slot.inputs = std::move(own.inputs);
  };
  const auto write = [&](std::size_t index) {
    const SubjectSlot& slot = slots[index];
    for (const Path& input : slot.inputs) job.protect(input);
    for (const std::string& message : slot.warnings) warn(job.execution, message);
    take(slot.statistics);
    progress.advance(1);
    return true;
  };
  job.timed("read", [&] { run_pipeline(workers, {read, compute, write}); });
}

}  // namespace tracta::mri
