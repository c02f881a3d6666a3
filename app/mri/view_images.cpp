#include "app/mri/view_images.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/mri/inputs.hpp"
#include "base/core/progress.hpp"
#include "base/core/text.hpp"
#include "base/io/suffixes.hpp"
#include "mri/volume/regions.hpp"
#include "mri/volume_io/label_table.hpp"
#include "viewer/dti/scene.hpp"

namespace tracta::app {
namespace {

viewer::OfferedImage offered_image(const Path& path, const Grid& scene, mri::Job& job) {
  const mri::ImageHeader header = mri::load_header(path, job);
  refuse_unshown_size(header);
  const Box own = mri::box_around(header.image.grid), other = mri::box_around(scene);
  if (std::ranges::max(own.low - other.high) > 0 || std::ranges::max(other.low - own.high) > 0) {
    warn(job.execution,
         fmt::format("{}: it lies wholly outside the scan. Bring it there with `tracta register`.",
                     path.string()));
  }
  return {path.filename(), header};
}

viewer::OfferedImage offered_region(const std::string& text, const Grid& scene, mri::Job& job) {
  const auto parsed = mri::parse_region(text);
  const auto* const region = std::get_if<mri::ImageRegion>(&parsed);
  if (region == nullptr) throw UsageError("--region takes an image. Place spheres and boxes in the page.");
  viewer::OfferedImage image = offered_image(region->path, scene, job);
  // It refuses what is no mask, and warns of one that is empty.
  mri::load_regions(std::array{mri::RegionSource{text}}, "--region", job);
  image.is_region = true;
  image.label = region->label;
  return image;
}

}  // namespace

Parameters view_image_parameters() {
  return {
      {.name = "--background",
       .value = "IMAGE",
       .help = "An image to show on the slices, such as a T1, on any grid in the scan's space",
       .repeats = true},
      {.name = "--region",
       .value = "IMAGE",
       .help = "A mask or a label image to offer as regions",
       .repeats = true},
      {"--label-table", "FILE", "The names of those labels (default: the .tsv beside each image)"},
  };
}

std::vector<viewer::OfferedImage> given_images(const Arguments& arguments, const Grid& scene, mri::Job& job) {
  const std::optional<Path> table = given_path(arguments, "--label-table");
  if (table && !arguments.given("--region"))
    throw UsageError("--label-table names the labels of an image. Give that with --region.");
  std::vector<viewer::OfferedImage> images;
  for (const std::string& path : arguments.texts("--background")) {
    viewer::OfferedImage& image = images.emplace_back(offered_image(path, scene, job));
    image.b_values = viewer::b_values_of(image.header, {});
  }
  for (const std::string& text : arguments.texts("--region")) {
    viewer::OfferedImage image = offered_region(text, scene, job);
    if (table) image.label_names = mri::read_label_table(*table);
    images.push_back(table ? image : with_label_names(image, job.execution));
  }
  // Namesakes go by their paths.
  for (viewer::OfferedImage& image : images) {
    const auto is_namesake = [&](const viewer::OfferedImage& other) {
      return other.header.path != image.header.path && other.header.path.filename() == image.name;
    };
    if (std::ranges::any_of(images, is_namesake)) image.name = image.header.path;
  }
  return images;
}

viewer::OfferedImage with_label_names(viewer::OfferedImage image, const Execution& execution) {
  const Path table = without_gz(image.header.path).replace_extension(".tsv");
  try {
    if (std::error_code missing; image.is_region && is_regular_file(table, missing))
      image.label_names = mri::read_label_table(table);
  } catch (const Error& error) {
    warn(execution, fmt::format("{} The labels go by their numbers.", error.what()));
  }
  return image;
}

void refuse_unshown_size(const mri::ImageHeader& header) {
  if (header.image.grid.voxel_count() <= viewer::kMaxSceneVoxels) return;
  throw file_error(header.path,
                   fmt::format("the viewer shows up to {} voxels", with_commas(viewer::kMaxSceneVoxels)),
                   "Crop or resample the image");
}

}  // namespace tracta::app
