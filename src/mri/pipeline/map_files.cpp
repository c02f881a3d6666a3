#include "mri/pipeline/map_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "base/core/progress.hpp"
#include "base/core/result_folder.hpp"
#include "base/core/text.hpp"
#include "base/core/threads.hpp"
#include "mri/dti/measures.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume_io/image_writer.hpp"

namespace tracta::mri {
namespace {

Map map_named(std::string_view name) {
  return static_cast<Map>(std::ranges::find(kMapNames, name) - kMapNames.begin());
}

Path map_path(const Path& folder, std::string_view name, std::string_view suffix) {
  return folder / fmt::format("{}.{}", name, suffix);
}

/// What would pass for this fit's in a folder without a record. A mask, fibres or a report are often the
/// user's own, so they count only beside maps, and the fibres only beside the report of their run.
std::vector<std::string> earlier_results_in(const Path& folder) {
  std::vector<std::string> found;
  const auto look_for = [&](const Path& file) {
    if (is_taken(file)) found.push_back(file.filename());
  };
  const auto look_for_map = [&](std::string_view name) {
    for (const std::string& format : image_suffixes()) look_for(map_path(folder, name, format));
  };
  std::ranges::for_each(kMapNames, look_for_map);
  if (found.empty()) return found;
  look_for_map("mask");
  if (!is_taken(folder / "report.html")) return found;
  for (const char* name : {"report.html", "quality.json", "tracks.tck", "fixed.bvec", "fixed.bval"})
    look_for(folder / name);
  return found;
}

bool is_region_table(const Path& file) {
  constexpr std::string_view kHeader = "subject,region,map,";
  std::string start(kHeader.size(), '\0');
  return file.extension() == ".csv" && std::ifstream(file).read(start.data(), std::ssize(start)) &&
         start == kHeader;
}

/// The maps, fibres and tables of `dti stats` in a folder, whoever made them, but for those that were kept
/// under a name that shows their age.
std::vector<std::string> results_and_products_in(const Path& folder) {
  const std::vector<std::string> fibres = fibre_suffixes(), images = image_suffixes();
  std::vector<std::string> found;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder / ".", unreadable)) {
    const std::string name = entry.path().filename();
    const std::size_t dot = name.find('.');
    if (dot == 0 || dot == std::string::npos || !entry.is_regular_file(unreadable)) continue;
    const std::string stem = name.substr(0, dot), suffix = name.substr(dot + 1);
    if (is_kept_copy(name)) continue;
    const bool is_map =
        (stem == "mask" || std::ranges::count(kMapNames, stem) > 0) && std::ranges::count(images, suffix) > 0;
    const auto is_its_suffix = [&](const std::string& end) { return lower_case(name).ends_with("." + end); };
    if (is_map || std::ranges::any_of(fibres, is_its_suffix) || is_region_table(entry.path()))
      found.push_back(name);
  }
  std::ranges::sort(found);
  return found;
}

/// Without a record the commit knows of the earlier run's results only, and not of what was made from them.
void warn_of_older_products(const Path& folder, const std::vector<Path>& outputs, const Job& job) {
  if (read_record(folder / kRecordFile)) return;
  const std::vector<std::string> earlier = earlier_results_in(folder);
  if (earlier.empty()) return;
  std::vector<std::string> older = results_and_products_in(folder);
  std::erase_if(older, [&](const std::string& name) {
    return std::ranges::count(earlier, name) > 0 || std::ranges::count(outputs, folder / name) > 0;
  });
  if (!older.empty())
    warn(job.execution,
         fmt::format("{}: {} {}.", folder.string(), kOlderFilesWarning, fmt::join(older, ", ")));
}

}  // namespace

std::vector<std::string> chosen_names(std::string_view list, std::span<const std::string_view> known,
                                      std::string_view option) {
  std::vector<std::string> names;
  const std::string lower = lower_case(list);
  for (const std::string_view name : words(lower, ", ")) {
    if (std::ranges::count(known, name) == 0)
      throw UsageError(
          fmt::format("{} has no map {}. Choose among {}.", option, excerpt(name), fmt::join(known, ", ")));
    if (std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  if (names.empty()) throw UsageError(fmt::format("{} names no map.", option));
  return names;
}

MapChoice::MapChoice(std::string_view list, std::string_view option) {
  std::vector<std::string_view> known(kMapNames.begin(), kMapNames.end());
  known.emplace_back("mask");
  names = chosen_names(list, known, option);
  for (const std::string& name : names) {
    if (name != "mask") maps.push_back(map_named(name));
  }
}

MapFiles::MapFiles(Outputs& outputs, const Path& folder, MapChoice choice, MapFormat format,
                   const Execution& execution, ResultKind kind)
    : outputs_(outputs), folder_(folder), choice_(std::move(choice)), format_(std::move(format)) {
  if (format_.suffix == "nrrd" && format_.tensor_layout) {
    warn(
        execution,
        "--tensor-layout has no effect on NRRD, whose tensor is always a 3D-symmetric-matrix in world axes.");
  }
  if (format_.suffix.starts_with("mif") &&
      format_.tensor_layout.value_or(TensorLayout::mrtrix) != TensorLayout::mrtrix)
    warn(execution, "--tensor-layout has no effect on .mif, whose tensor is always in MRtrix3's layout.");
  outputs.hold_folder(folder);
  refuse_other_kind(folder, kind);
  outputs.claim_folder(folder, [&] {
    return read_record(folder / kRecordFile) ? results_and_products_in(folder) : earlier_results_in(folder);
  });
  for (const std::string& name : choice_.names)
    (name == "mask" ? mask_file_ : files_[map_named(name)]) =
        &outputs.create(map_path(folder, name, format_.suffix));
}

Summary MapFiles::write(const FitStep& step, const Job& job) {
  const Execution& execution = job.execution;
  const Grid& grid = step.scan.header.image.grid;
  const ImageSpace& space = step.scan.header.space;
  job.timed("write", [&] {
    // Packing uses every thread on one file. Plain files are written side by side, the tensor early.
    const std::vector<std::pair<Map, OutputFile*>> files(files_.rbegin(), files_.rend());
    const unsigned threads = format_.suffix == "nii" || format_.suffix == "mif" ? thread_count(execution) : 1;
    parallel_for(threads, files.size(), [&](std::size_t index, unsigned) {
      const auto [map, file] = files[index];
      const Image& image = step.fit.maps.at(map);
      if (map == Map::tensor) {
        write_tensors(*file, image, format_.tensor_layout.value_or(TensorLayout::mrtrix), execution, space);
      } else {
        write_image(*file, image, execution, VolumeKind::unspecified, space);
      }
    });
    if (mask_file_ != nullptr)
      write_image(*mask_file_, to_image(mask_on_grid(step.options.mask, grid)), execution,
                  VolumeKind::unspecified, space);
  });
  warn_of_older_products(folder_, outputs_.destinations(), job);
  Summary summary{
      .lines = {fmt::format("Wrote {} to {}.", fmt::join(choice_.names, ", "), folder_.string())}};
  if (step.is_mended) summary.add(write_fixed_table(outputs_, folder_, step.scan));
  return summary;
}

Summary write_fixed_table(Outputs& outputs, const Path& folder, const Scan& scan) {
  // These two belong together, so the b-values carry any scaling and the vectors none.
  const std::vector<Gradient>& gradients = scan.table.gradients;
  outputs.create(folder / "fixed.bvec").write(format_fsl_bvec({gradients}, scan.header.image.grid));
  outputs.create(folder / "fixed.bval").write(format_fsl_bval(gradients));
  return {.lines = {
              fmt::format("Wrote the mended table to {} and fixed.bval.", (folder / "fixed.bvec").string())}};
}

std::optional<Path> find_map_file(const Path& folder, std::string_view name) {
  std::optional<Path> found;
  for (const std::string& format : image_suffixes()) {
    const Path file = map_path(folder, name, format);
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

}  // namespace tracta::mri
