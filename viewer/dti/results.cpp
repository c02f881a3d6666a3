#include "viewer/dti/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/core/progress.hpp"
#include "base/core/result_record.hpp"
#include "base/core/text.hpp"
#include "base/io/natural_order.hpp"
#include "base/io/suffixes.hpp"
#include "base/io/text_table.hpp"
#include "base/io/utf8.hpp"
#include "mri/bundles/bundles.hpp"
#include "mri/dti/measures.hpp"
#include "mri/pipeline/map_files.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/dicom.hpp"
#include "mri/volume_io/image_formats.hpp"
#include "viewer/dti/scene_maps.hpp"

namespace tracta::viewer {
namespace {

constexpr std::string_view kFailureNote = "failure.txt";
constexpr std::string_view kBundleFigureKeys = "fibres meanlengthmm volumeml fa md ad rd atlasfa mk ak rk";
constexpr std::string_view kBundleTableCure = "Run `tracta dwi bundles` again";
/// Subject, session and acquisition.
constexpr int kDatasetDepth = 3;

bool is_there(const Path& path) {
  std::error_code missing;
  return exists(path, missing);
}

std::vector<Path> sorted_entries(const Path& folder) {
  std::vector<Path> entries;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    if (!entry.path().filename().native().starts_with('.')) entries.push_back(entry.path());
  }
  std::ranges::sort(entries, [](const Path& a, const Path& b) {
    return is_naturally_before(a.filename().native(), b.filename().native());
  });
  return entries;
}

bool holds_maps(const Path& folder) {
  const auto holds = [&](std::string_view name) {
    return std::ranges::any_of(mri::image_suffixes(), [&](const std::string& suffix) {
      return is_there(folder / fmt::format("{}.{}", name, suffix));
    });
  };
  return holds("fod") || std::ranges::any_of(mri::kMapNames, holds);
}

std::optional<Path> first_scan_below(const Path& folder, int depth) {
  for (const Path& entry : sorted_entries(folder)) {
    if (std::error_code missing; !is_directory(entry, missing)) continue;
    if (is_there(entry / kRecordFile) && !is_there(entry / kFailureNote) && holds_maps(entry)) return entry;
    if (auto below = depth > 1 ? first_scan_below(entry, depth - 1) : std::nullopt) return below;
  }
  return std::nullopt;
}

std::string image_stem(const Path& file) { return without_gz(file).stem(); }

std::map<std::string, double> figures_in_row(TextTable& table) {
  std::map<std::string, double> figures;
  for (const std::string_view key : words(kBundleFigureKeys)) {
    const std::string_view cell = table.cell(table.column(key));
    if (cell.empty() || is_missing_value(cell)) continue;
    const std::optional<double> number = table.number(cell);
    if (!number || !std::isfinite(*number) || (key == "fibres" && !whole_number(cell)))
      throw table.error(fmt::format("{} is not a plain number", excerpt(cell)), kBundleTableCure);
    figures[std::string(key)] = *number;
  }
  return figures;
}

/// Their names, statuses and figures.
std::vector<OfferedFibres> read_bundle_rows(const Path& file) {
  const auto is_header = [](const TableRow& row) {
    return std::ranges::count(row.cells, "bundle", column_key) > 0 &&
           std::ranges::count(row.cells, "status", column_key) > 0;
  };
  TextTable table(file, {.is_header = is_header, .needs_header = true, .holds_names = true});
  const auto name = table.column("bundle"), status = table.column("status");
  if (!name || !status) throw file_error(file, "it lacks the columns bundle and status", kBundleTableCure);
  std::vector<OfferedFibres> rows;
  while (table.next()) {
    // A row of units or of totals has no status.
    if (table.row().kind != RowKind::values || table.cell(status).empty()) continue;
    rows.push_back({.name = std::string(table.cell(name)),
                    .is_named = true,
                    .status = lower_case(table.cell(status)),
                    .figures = figures_in_row(table)});
    if (rows.back().name.empty() || std::ranges::count(mri::kBundleStatusNames, rows.back().status) == 0)
      throw table.error("this is not a bundle's name with found, sparse or missing", kBundleTableCure);
  }
  table.check_commas();
  return rows;
}

}  // namespace

bool is_result_folder(const Path& path, bool prefers_dicom) {
  if (std::error_code missing; !is_directory(path, missing)) return false;
  const bool has_results = holds_maps(path) || is_there(path / kFailureNote);
  if (has_results && !prefers_dicom && is_there(path / kRecordFile)) return true;
  if (mri::seems_to_be_dicom(path)) return false;
  if (has_results) return true;
  if (const std::optional<Path> scan = first_scan_below(path, kDatasetDepth)) {
    throw file_error(path, "its scans have folders of their own, and the viewer shows one scan",
                     fmt::format("Open one of those, such as {}", scan->string()));
  }
  if (is_there(path / "quality.csv")) {
    throw file_error(path, "it holds the tables of a cohort, and the viewer shows one scan",
                     "Open the folder that `tracta run` wrote for one of its scans, such as sub-01");
  }
  if (const std::optional<Path> cleaned = mri::find_map_file(path, "dwi"))
    throw file_error(path, "it holds a scan, but no maps", fmt::format("Open {}", cleaned->string()));
  if (is_there(path / kRecordFile)) {
    throw file_error(path, "its results include no tensors, FODs or maps of a fit",
                     "Open a folder of `tracta run`, `dti run`, `dti fit` or `dwi fod`");
  }
  return false;
}

Results::Results(Path folder, mri::Job& job) : folder_(std::move(folder)) {
  // This also finds a folder that a killed job has left half replaced.
  job.protect(folder_);
  if (is_there(folder_ / kFailureNote)) {
    throw file_error(folder_, "the last run on this scan failed, so any results here are older",
                     fmt::format("Mend what its {} tells of, and run it again", kFailureNote));
  }
  older_ = read_record(folder_ / kRecordFile).value_or(ResultRecord{}).older;
  std::erase_if(older_, [&](const Path& name) {
    return !is_there(folder_ / name) || !(mri::has_image_extension(name) || mri::has_fibre_extension(name));
  });
  if (!older_.empty()) {
    warn(job.execution, fmt::format("{}: these files are older than its run, and are left out: {}.",
                                    folder_.string(), fmt::join(older_, ", ")));
  }
}

bool Results::is_older(const Path& file) const {
  return std::ranges::any_of(older_, [&](const std::string& name) { return folder_ / name == file; });
}

std::optional<Path> Results::image(std::string_view name) const {
  const std::optional<Path> file = mri::find_map_file(folder_, name);
  return file && !is_older(*file) ? file : std::nullopt;
}

std::vector<Path> Results::scalar_maps() const {
  std::vector<Path> files;
  for (std::size_t index = 0; index < mri::kMapNames.size(); ++index) {
    const auto map = static_cast<Map>(index);
    if (mri::map_volumes(map) != 1 || (map != Map::fa && map != Map::md && !files.empty())) continue;
    if (const std::optional<Path> file = image(mri::kMapNames[index])) files.push_back(*file);
  }
  return files;
}

Scene Results::scene_of_maps(mri::Job& job) const {
  std::vector<ScalarMap> maps;
  const auto on_one_grid = [&](const Path& file) {
    mri::ImageHeader header = mri::load_header(file, job);
    if (maps.empty() || same_grid(header.image.grid, maps.front().image.grid)) return header;
    throw file_error(file, "its grid is not that of the other maps in its folder",
                     "Fit the scan again into an empty folder");
  };
  for (const Path& file : scalar_maps()) {
    std::string name = image_stem(file);
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
    const Image map = finite_volume(mri::load_scalar_image(on_one_grid(file), job), 0).image;
    maps.push_back({name, name == "MD" ? "mm²/s" : "", map});
  }
  const std::optional<Path> v1 = image("v1");
  const Image vectors = v1 ? mri::read_vectors(on_one_grid(*v1), job.execution)
                           : mri::FloatImage(maps.front().image.grid, 3).image;
  return {std::move(maps), LengthsAndDirections(vectors).directions};
}

std::vector<Path> Results::files_in(std::string_view subfolder, bool (*is_wanted)(const Path&)) const {
  std::vector<Path> files = sorted_entries(folder_ / subfolder);
  std::erase_if(files, [&](const Path& file) {
    std::error_code missing;
    return !is_wanted(file) || !is_regular_file(file, missing) || is_older(file);
  });
  return files;
}

std::vector<OfferedFibres> Results::fibres(const Execution& execution) const {
  std::vector<OfferedFibres> named;
  try {
    if (is_there(folder_ / "bundles.csv")) named = read_bundle_rows(folder_ / "bundles.csv");
  } catch (const Error& error) {
    warn(execution, fmt::format("{} The bundles are listed without its figures.", error.what()));
  }
  // No text of the table becomes a part of a path.
  for (const Path& file : files_in("bundles", mri::has_fibre_extension)) {
    const std::string name = valid_utf8(image_stem(file), BadBytes::mark);
    auto row = std::ranges::find_if(named, [&](const OfferedFibres& listed) {
      // A table guards a name that a spreadsheet would run.
      return listed.path.empty() && (listed.name == name || listed.name == "'" + name);
    });
    if (row == named.end()) row = named.insert(named.end(), {.is_named = true});
    row->name = name;
    row->path = file;
  }
  for (OfferedFibres& bundle : named)
    bundle.is_shown = !bundle.path.empty() && (bundle.status == "found" || bundle.status.empty());
  // A whole brain's fibres would hide the bundles.
  const bool shows_tracks = std::ranges::none_of(named, &OfferedFibres::is_shown);
  std::vector<OfferedFibres> all;
  for (const Path& file : files_in("", mri::has_fibre_extension))
    all.push_back({file.filename(), file, shows_tracks && file.filename() == "tracks.tck"});
  all.insert(all.end(), named.begin(), named.end());
  return all;
}

std::vector<OfferedImage> Results::images(const std::vector<Path>& shown, const mri::Job& job) const {
  std::vector<OfferedImage> offered;
  for (const std::string_view subfolder : {"", "clean"}) {
    for (const Path& file : files_in(subfolder, mri::has_image_extension)) {
      if (std::ranges::count(shown, file) > 0) continue;
      try {
        // So that an image which cannot be matched with the scan is refused alone.
        mri::Job alone = job;
        OfferedImage image{subfolder / file.filename(), mri::load_header(file, alone)};
        const Image& stored = image.header.image;
        image.b_values = b_values_of(image.header, {});
        const bool is_real = stored.type == SampleType::float32 || stored.type == SampleType::float64;
        const std::string stem = lower_case(image_stem(file));
        image.is_region = !image.header.segments.empty() ||
                          (stored.volumes == 1 && (!is_real || stem.find("mask") != std::string::npos ||
                                                   stem.find("label") != std::string::npos));
        const bool is_of_use = stored.volumes == 1 || image.is_region || !image.b_values.empty();
        if (is_of_use && stored.grid.voxel_count() <= kMaxSceneVoxels) offered.push_back(std::move(image));
      } catch (const Error& error) {
        warn(job.execution, fmt::format("{} It is left out.", error.what()));
      }
    }
  }
  return offered;
}

}  // namespace tracta::viewer
