#include "mri/volume_io/label_image.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/core/text.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/image_file.hpp"

namespace tracta::mri {
namespace {

Image read_label_layers(const ImageHeader& header, const Execution& execution) {
  if (header.image.volumes != 1 && header.segments.empty()) {
    throw file_error(
        header.path,
        fmt::format("it has {} volumes, and a mask or a label image has one", header.image.volumes),
        "Give an image of one number a voxel");
  }
  for (const LabelSegment& segment : header.segments) {
    if (segment.layer < header.image.volumes) continue;
    throw damaged_file_error(header.path,
                             fmt::format("it lacks the layer of its segment {}", excerpt(segment.name)));
  }
  return read_image(header, execution);
}

Image label_layer(Image layers, std::size_t layer) {
  const std::size_t offset = layer * layers.grid.voxel_count() * sample_bytes(layers.type);
  layers.samples = {layers.samples, static_cast<const std::byte*>(layers.samples.get()) + offset};
  layers.volumes = 1;
  return layers;
}

std::map<std::int64_t, VoxelList> whole_labels(const Path& path, const Image& image, const Mask& within) {
  if (auto labels = label_voxels(image, within)) return std::move(*labels);
  throw file_error(path, "it holds numbers that are not whole, so they are no labels",
                   "Resample labels by nearest neighbour only");
}

}  // namespace

void refuse_labels_merged_by_scale(const ImageHeader& header) {
  const Image& image = header.image;
  const bool is_real = image.type == SampleType::float32 || image.type == SampleType::float64;
  if (is_real || std::abs(image.slope) <= 1 || image.slope == std::round(image.slope)) return;
  throw file_error(header.path,
                   fmt::format("its labels were scaled by {:.3g} to fit {}, which cannot tell them apart",
                               image.slope, sample_type_name(image.type)),
                   "Save the original labels again as int32");
}

std::vector<LabelRegion> read_label_regions(const ImageHeader& header, const Mask& within,
                                            const Execution& execution) {
  refuse_labels_merged_by_scale(header);
  const Image image = read_label_layers(header, execution);
  std::vector<LabelRegion> regions;
  if (header.segments.empty()) {
    for (auto& [label, voxels] : whole_labels(header.path, image, within))
      regions.push_back({label, "", std::move(voxels)});
    if (regions.empty())
      throw file_error(header.path, "it holds no label but 0", "Check that it is the right image");
    return regions;
  }
  std::map<std::size_t, std::map<std::int64_t, VoxelList>> layers;
  for (const LabelSegment& segment : header.segments) {
    const auto [layer, is_new] = layers.try_emplace(segment.layer);
    if (is_new) layer->second = whole_labels(header.path, label_layer(image, segment.layer), within);
    const bool is_distinct =
        !segment.name.empty() && std::ranges::count(header.segments, segment.name, &LabelSegment::name) == 1;
    const std::string numbered = fmt::format("{} (segment {})", segment.name, regions.size() + 1);
    regions.push_back({segment.label, is_distinct ? segment.name : std::string(trimmed(numbered)),
                       layer->second[segment.label]});
  }
  return regions;
}

Region read_region_mask(const ImageHeader& header, std::optional<double> label, const Execution& execution) {
  const Image image = read_label_layers(header, execution);
  if (!label) return std::make_shared<const Mask>(nonzero_mask(image));
  refuse_labels_merged_by_scale(header);
  const LabelSegment* found = nullptr;
  for (const LabelSegment& segment : header.segments) {
    if (static_cast<double>(segment.label) != *label) continue;
    if (found != nullptr) {
      throw file_error(header.path,
                       fmt::format("its segments {} and {} both have the label {}", excerpt(found->name),
                                   excerpt(segment.name), *label),
                       "Export the one that you mean to a file of its own");
    }
    found = &segment;
  }
  return std::make_shared<const Mask>(
      label_mask(label_layer(image, found != nullptr ? found->layer : 0), *label));
}

}  // namespace tracta::mri
