#include "mri/atlas_io/atlas_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <set>

#include "base/core/outputs.hpp"
#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/natural_order.hpp"
#include "base/io/suffixes.hpp"
#include "base/io/utf8.hpp"
#include "base/math/algebra.hpp"
#include "mri/tract_io/fibre_file.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume/voxel_lookup.hpp"
#include "mri/volume_io/image_file.hpp"
#include "mri/volume_io/image_writer.hpp"
#include "mri/volume_io/label_image.hpp"
#include "mri/volume_io/label_table.hpp"

namespace tracta::mri {
namespace {

/// Each takes an open file while a scan's results are written.
constexpr std::size_t kMaxAtlasBundles = 900;
constexpr std::size_t kMaxCreditBytes = 10'000;
constexpr std::string_view kGetAtlasCure =
    "Run `tracta atlas install`, or name an atlas's folder with --atlas";

struct AtlasFiles {
  Path anisotropy;
  std::vector<Path> bundles;
  std::optional<Path> labels, label_names, credit;
};

std::optional<Path> if_there(const Path& file) { return is_taken(file) ? std::optional(file) : std::nullopt; }

std::optional<Path> atlas_image(const Path& folder, std::string_view name) {
  std::optional<Path> found;
  for (const std::string& suffix : image_suffixes()) {
    const auto file = if_there(folder / fmt::format("{}.{}", name, suffix));
    if (file && found) {
      throw file_error(
          folder,
          fmt::format("it holds both {} and {}", found->filename().string(), file->filename().string()),
          "Remove the one that is out of date");
    }
    if (file) found = file;
  }
  return found;
}

std::string name_of_bundle(const Path& file) { return without_gz(file).stem(); }

/// A name goes into tables, pages and the names of files.
void check_bundle_names(const Path& folder, std::span<const std::string> names) {
  std::set<std::string> seen;
  for (const std::string& name : names) {
    const bool is_odd = std::ranges::any_of(
        name, [](unsigned char letter) { return letter < ' ' || letter == 127 || letter == '/'; });
    if (name.empty() || name.front() == '.' || is_odd || valid_utf8(name, BadBytes::drop) != name)
      throw file_error(folder, fmt::format("{} cannot be a bundle's name", excerpt(name)),
                       "Name it in plain text, in UTF-8");
    if (!seen.insert(lower_case(name)).second) {
      throw file_error(folder,
                       fmt::format("two bundles have the name {}, in some letter case", excerpt(name)),
                       "Rename or remove one");
    }
  }
}

std::vector<Path> bundle_files_in(const Path& folder) {
  std::vector<Path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const Path& file = entry.path();
    if (has_fibre_extension(file) && !file.filename().native().starts_with('.') && !is_kept_copy(file))
      files.push_back(file);
  }
  if (error && is_taken(folder)) throw system_error(folder, "list this folder", error.value());
  if (files.empty())
    throw file_error(folder, "the atlas has no bundle", "Save each bundle there as NAME.tck");
  if (files.size() > kMaxAtlasBundles) {
    throw file_error(folder,
                     fmt::format("it holds {}, and an atlas may have {}", count_of(files.size(), "bundle"),
                                 kMaxAtlasBundles),
                     "Join some with `tracta tracts merge`");
  }
  std::ranges::sort(files, [](const Path& a, const Path& b) {
    return is_naturally_before(a.filename().native(), b.filename().native());
  });
  std::vector<std::string> names(files.size());
  std::ranges::transform(files, names.begin(), name_of_bundle);
  check_bundle_names(folder, names);
  return files;
}

AtlasFiles find_atlas_files(const Path& folder) {
  const std::optional<Path> anisotropy = atlas_image(folder, "template");
  if (!anisotropy)
    throw file_error(folder, "there is no atlas here, since there is no template.nii.gz", kGetAtlasCure);
  AtlasFiles files{*anisotropy, bundle_files_in(folder / "bundles"), atlas_image(folder, "labels"),
                   if_there(folder / "labels.tsv"), if_there(folder / "credit.txt")};
  if (files.label_names && !files.labels)
    throw file_error(*files.label_names, "the atlas has no labels.nii.gz for these names",
                     "Add that image, or remove this table");
  return files;
}

ImageHeader atlas_volume_header(const Path& file, const Execution& execution) {
  ImageHeader header = read_image_header(file, execution);
  if (header.image.volumes != 1)
    throw file_error(file, fmt::format("it has {} volumes", header.image.volumes),
                     "Give an image of one number a voxel");
  if (!header.space.is_known())
    throw file_error(file, "it does not say where it lies in the world",
                     "Save it with the affine of the bundles' space");
  return header;
}

Image read_template(const Path& file, const Execution& execution) {
  const Image stored = read_image(atlas_volume_header(file, execution), execution);
  if (std::ranges::min(stored.grid.size) < 4)
    throw file_error(file, "it has under 4 voxels along an axis", "Give a template of a whole brain");
  const FloatImage image(stored.grid, 1);
  read_samples(stored, 0, image.values);
  std::ranges::replace_if(image.values, [](float value) { return !std::isfinite(value) || value < 0; }, 0.0F);
  if (std::ranges::max(image.values) == 0)
    throw file_error(file, "it has no value above 0", "Give a map of FA that is 0 outside the brain");
  return image.image;
}

Image read_atlas_labels(const Path& file, const Execution& execution) {
  const ImageHeader header = atlas_volume_header(file, execution);
  refuse_labels_merged_by_scale(header);
  Image labels = read_image(header, execution);
  const bool is_unsigned = labels.type == SampleType::uint8 || labels.type == SampleType::uint16;
  if (is_unsigned && labels.slope == 1 && labels.intercept == 0) return labels;
  const double tolerance = label_tolerance(labels);
  std::vector<double> row(labels.grid.size[0]);
  for (std::size_t first = 0; first < sample_count(labels); first += row.size()) {
    read_samples(labels, first, row);
    for (const double value : row) {
      if (value == 0 || std::isnan(value) ||
          (value > -tolerance && std::abs(value - std::round(value)) <= tolerance))
        continue;
      throw file_error(file, fmt::format("it holds {:g}, which is no label", value),
                       "Give whole numbers from 0, and resample labels by the nearest voxel");
    }
  }
  return labels;
}

FibreBatch read_atlas_bundle(const Path& file, const Grid& grid, const Execution& execution) {
  const std::unique_ptr<FibreReader> reader = open_fibres(file, execution);
  const Affine to_voxels = inverse(grid.voxel_to_world);
  FibreBatch all, batch;
  if (std::error_code unknown; has_suffix(file, "tck")) {
    const std::uintmax_t bytes = file_size(file, unknown);
    all.points.reserve(unknown ? 0 : bytes / sizeof(Point));
  }
  std::vector<std::int32_t> voxels;
  std::size_t outside = 0;
  while (reader->read(batch)) {
    throw_if_cancelled(execution);
    voxels.resize(batch.points.size());
    nearest_voxels(grid, to_voxels, batch.points, voxels.data());
    outside += static_cast<std::size_t>(std::ranges::count(voxels, kNoVoxel));
    for (std::size_t i = 1; i <= batch.size(); ++i)
      all.offsets.push_back(all.points.size() + batch.offsets[i]);
    all.points.insert(all.points.end(), batch.points.begin(), batch.points.end());
  }
  if (2 * outside > all.points.size()) {
    throw file_error(file, "most of its points lie outside the atlas's template",
                     "Save its fibres in the template's space, in world RAS millimetres");
  }
  return all;
}

std::string read_credit(const Path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw system_error(file, "open it", errno);
  std::string text(kMaxCreditBytes + 1, '\0');
  text.resize(static_cast<std::size_t>(stream.read(text.data(), std::ssize(text)).gcount()));
  if (text.size() > kMaxCreditBytes)
    throw file_error(file, fmt::format("it has more than {} bytes", with_commas(kMaxCreditBytes)),
                     "Shorten it, since each report repeats it");
  if (text.find('\0') != std::string::npos)
    throw file_error(file, "it is not text in UTF-8", "Save it as that");
  return valid_utf8(trimmed(without_byte_order_mark(text)), BadBytes::mark);
}

std::string label_table_text(const std::map<std::int64_t, std::string>& names) {
  std::string text = "index\tname\n";
  for (auto [label, name] : names) {
    const bool needs_quotes = name.find_first_of("\"\t\r\n#") != std::string::npos;
    replace_all(name, "\"", "\"\"");
    text += fmt::format("{0}\t{1}{2}{1}\n", label, needs_quotes ? "\"" : "", name);
  }
  return text;
}

}  // namespace

Path default_atlas_folder() {
  // The XDG specification has a relative path ignored.
  for (const auto& [variable, below] :
       {std::pair{"XDG_DATA_HOME", "tracta/atlas"}, {"HOME", ".local/share/tracta/atlas"}}) {
    const char* const folder = std::getenv(variable);
    if (folder != nullptr && Path(folder).is_absolute()) return Path(folder) / below;
  }
  throw Error(
      "the atlas has no default folder, since neither XDG_DATA_HOME nor HOME names one. Set one of them, or "
      "name the atlas's folder.");
}

bool holds_atlas(const Path& folder) {
  return std::ranges::any_of(
      image_suffixes(), [&](const std::string& suffix) { return is_taken(folder / ("template." + suffix)); });
}

std::vector<Path> atlas_files(const Path& folder) {
  AtlasFiles files = find_atlas_files(folder);
  std::vector<Path> all = std::move(files.bundles);
  for (const auto& file : {std::optional(files.anisotropy), files.labels, files.label_names, files.credit}) {
    if (file) all.push_back(*file);
  }
  return all;
}

Atlas read_atlas(const Path& folder, const Execution& execution) {
  const AtlasFiles files = find_atlas_files(folder);
  const Execution quietly = without_progress(execution);
  Atlas atlas{read_template(files.anisotropy, quietly)};
  for (const Path& file : files.bundles)
    atlas.bundles.push_back({name_of_bundle(file), read_atlas_bundle(file, atlas.anisotropy.grid, quietly)});
  if (files.labels) atlas.labels = read_atlas_labels(*files.labels, quietly);
  if (files.label_names) atlas.label_names = read_label_table(*files.label_names);
  if (files.credit) atlas.credit = read_credit(*files.credit);
  return atlas;
}

void write_atlas(const Atlas& atlas, const Path& folder, Outputs& outputs, const Execution& execution) {
  std::vector<std::string> names(atlas.bundles.size());
  std::ranges::transform(atlas.bundles, names.begin(), &AtlasBundle::name);
  check_bundle_names(folder, names);
  write_image(outputs.create(folder / "template.nii.gz"), atlas.anisotropy, execution);
  for (const auto& [name, fibres] : atlas.bundles) {
    const auto writer = make_fibre_writer(outputs.create(folder / "bundles" / (name + ".tck")));
    writer->write(fibres);
    writer->finish();
  }
  if (atlas.labels) write_image(outputs.create(folder / "labels.nii.gz"), *atlas.labels, execution);
  if (atlas.labels && !atlas.label_names.empty())
    outputs.create(folder / "labels.tsv").write(label_table_text(atlas.label_names));
  if (!atlas.credit.empty())
    outputs.create(folder / "credit.txt").write(fmt::format("{}\n", trimmed(atlas.credit)));
}

}  // namespace tracta::mri
