#include "viewer/dti/scene_images.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume_io/image_file.hpp"
#include "mri/volume_io/label_image.hpp"
#include "viewer/dti/description.hpp"
#include "viewer/dti/scene_maps.hpp"
#include "viewer/server/requests.hpp"

namespace tracta::viewer {
namespace {

constexpr std::size_t kHeldImageBytes = std::size_t{256} << 20;
constexpr std::size_t kHeldMaskBytes = std::size_t{512} << 20;
/// An image of more values is no atlas.
constexpr std::size_t kMaxListedLabels = 10'000;
/// Past this a double no longer holds every whole number.
constexpr double kMaxLabel = 0x1p53;

/// The voxel coordinates of each voxel inside.
template <class Visit>
void for_each_inside(const Mask& mask, const Visit& visit) {
  for (std::size_t index = 0; index < mask.inside.size(); ++index) {
    if (mask.inside[index] != 0) visit(voxel_coordinates(mask.grid, index));
  }
}

void crop(ImageMask& found) {
  const Mask& mask = *found.mask;
  Vec3 low{INFINITY, INFINITY, INFINITY};
  Vec3 high{}, sum{};
  double count = 0;
  for_each_inside(mask, [&](const Vec3& voxel) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], voxel[axis]);
      high[axis] = std::max(high[axis], voxel[axis]);
    }
    sum = sum + voxel;
    ++count;
  });
  if (count == 0) low = high;
  const Vec3 corner = low - Vec3{1, 1, 1};
  Grid& grid = found.cropped.grid;
  grid.voxel_to_world = {mask.grid.voxel_to_world.linear, mask.grid.voxel_to_world * corner};
  for (std::size_t axis = 0; axis < 3; ++axis)
    grid.size[axis] = static_cast<std::size_t>(high[axis] - low[axis]) + 3;
  found.cropped.inside.resize(grid.voxel_count());
  double nearest = INFINITY;
  for_each_inside(mask, [&](const Vec3& voxel) {
    found.cropped.inside[nearest_voxel(grid, voxel - corner).value_or(0)] = 1;
    const double distance = norm(voxel - (1 / count) * sum);
    if (distance >= nearest) return;
    nearest = distance;
    found.centre = mask.grid.voxel_to_world * voxel;
  });
}

}  // namespace

std::vector<double> b_values_of(const mri::ImageHeader& header, const mri::GradientSource& gradients) {
  std::vector<double> b_values;
  try {
    mri::Job unrecorded;
    if (header.image.volumes == 1 || !mri::has_gradients(header, gradients)) return {};
    for (const Gradient& gradient : mri::load_gradients(header, gradients, unrecorded).gradients)
      b_values.push_back(gradient.b);
  } catch (const Error&) {
    return {};
  }
  return b_values;
}

std::size_t SceneImages::HeldImage::bytes() const {
  return mri::sample_count(image) * mri::sample_bytes(image.type);
}

SceneImages::SceneImages(std::vector<OfferedImage> images)
    : images_(std::move(images)), samples_(kHeldImageBytes), masks_(kHeldMaskBytes) {
  for (const OfferedImage& image : images_) {
    std::vector<Path> files = image.header.storage.files;
    if (!files.empty()) files.push_back(image.header.path);
    marks_.emplace_back(files);
  }
}

nlohmann::json SceneImages::describe() const {
  nlohmann::json list = nlohmann::json::array();
  for (const OfferedImage& image : images_) {
    list.push_back({{"name", image.name},
                    {"volumes", image.header.image.volumes},
                    {"is_region", image.is_region},
                    {"label", image.label ? nlohmann::json(*image.label) : nlohmann::json()},
                    {"b_values", image.b_values}});
  }
  return list;
}

const OfferedImage& SceneImages::unchanged(std::size_t number, bool as_region) const {
  if (number >= images_.size() || (as_region && !images_[number].is_region))
    throw UsageError(fmt::format("image is not the number of {}.", as_region ? "a mask" : "an image"));
  marks_[number].refuse_changes();
  return images_[number];
}

Reply SceneImages::volume(std::size_t number, std::size_t volume, const Execution& execution) const {
  const mri::ImageHeader& header = unchanged(number, false).header;
  if (volume >= header.image.volumes) throw UsageError("volume is not the number of one of the image's.");
  const auto held = samples_.get(number, [&] { return HeldImage{mri::read_image(header, execution)}; });
  const Grid& grid = header.image.grid;
  const mri::FloatImage shown = finite_volume(held->image, volume);
  nlohmann::json head = describe_grid(grid);
  head["low"] = display_low(shown.image);
  head["high"] = display_high(shown.image);
  return reply_with(kBinary, {message_head(head), std::string(memory_of(shown.values))});
}

nlohmann::json SceneImages::labels(std::size_t number, const Execution& execution) const {
  const OfferedImage& image = unchanged(number, true);
  nlohmann::json list = nlohmann::json::array();
  std::vector<mri::LabelRegion> regions;
  try {
    const Mask nowhere{{.size = {1, 1, 1}}, {0}};
    regions = mri::read_label_regions(image.header, nowhere, execution);
  } catch (const Error&) {
    // It still serves as a mask, or its fault is told when it is asked for as one.
    return list;
  }
  if (regions.size() > kMaxListedLabels) return list;
  for (const mri::LabelRegion& region : regions) {
    const auto named = image.label_names.find(region.label);
    list.push_back({region.label, named != image.label_names.end() ? named->second : region.name});
  }
  return list;
}

std::shared_ptr<const ImageMask> SceneImages::mask(const nlohmann::json& region,
                                                   const Execution& execution) const {
  const std::size_t number = whole_member(region, "image", 0, UINT32_MAX);
  std::optional<double> label;
  if (const nlohmann::json& given = member(region, "label"); !given.is_null())
    label = checked_number(given, "label", -kMaxLabel, kMaxLabel);
  const mri::ImageHeader& header = unchanged(number, true).header;
  return masks_.get({number, label}, [&] {
    ImageMask found{absolute(header.path).string() + (label ? fmt::format(":{}", *label) : ""),
                    std::get<std::shared_ptr<const Mask>>(mri::read_region_mask(header, label, execution))};
    crop(found);
    return found;
  });
}

Reply mask_reply(const ImageMask& mask) {
  nlohmann::json head = describe_grid(mask.cropped.grid);
  head["centre"] = mask.centre ? nlohmann::json(*mask.centre) : nlohmann::json();
  return reply_with(kBinary, {message_head(head), std::string(memory_of(mask.cropped.inside))});
}

}  // namespace tracta::viewer
