#include "app/mri/info_volume.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/mri/inputs.hpp"
#include "mri/dti/design.hpp"
#include "mri/dwi/gradients.hpp"
#include "mri/dwi/shells.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::app {
namespace {

void add_gradients(InfoTable& info, const mri::GradientTable& table) {
  info.add("gradients", table.file.string(), "Gradients", table.file.string());
  std::vector<double> b_values;
  for (const Gradient& gradient : table.gradients) {
    if (mri::is_informative(gradient)) b_values.push_back(gradient.b);
  }
  add_shells(info, b_values);
  if (const std::size_t dropped = table.gradients.size() - b_values.size(); dropped > 0) {
    info.add("volumes_without_direction", dropped, "Dropped",
             fmt::format("{} weighted volumes with a zero vector", dropped));
  }
  const auto cause = mri::why_undetermined(table.gradients, INFINITY);
  info.add("determines_tensor", !cause, "Tensor fit", cause ? "impossible: " + *cause : "possible");
}

void add_value_range(InfoTable& info, const Image& image, const Execution& execution) {
  std::vector<double> values(4096);
  double low = INFINITY;
  double high = -INFINITY;
  for (std::size_t first = 0; first < mri::sample_count(image); first += values.size()) {
    throw_if_cancelled(execution);
    values.resize(std::min(values.size(), mri::sample_count(image) - first));
    mri::read_samples(image, first, values);
    for (const double value : values) {
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  info.add("range", {low, high}, "Values", low <= high ? fmt::format("{:g} to {:g}", low, high) : "all NaN");
}

}  // namespace

void add_shells(InfoTable& info, const std::vector<double>& b_values) {
  std::vector<Gradient> gradients(b_values.size(), {.direction = {1, 0, 0}});
  for (std::size_t volume = 0; volume < b_values.size(); ++volume) gradients[volume].b = b_values[volume];
  Json shells = Json::array();
  std::vector<std::string> shown;
  for (const auto& [b, volumes] : mri::shells_of(gradients)) {
    shells.push_back({{"b", b}, {"volumes", volumes.size()}});
    shown.push_back(fmt::format("{} at b={}", volumes.size(), b));
  }
  info.add("shells", shells, "Shells", fmt::format("{}", fmt::join(shown, ", ")));
}

void add_extent(InfoTable& info, const std::array<Vec3, 2>& bounds) {
  const auto& [low, high] = bounds;
  info.add("bounds_mm", {low, high}, "Extent",
           fmt::format("({:.1f}) to ({:.1f}) mm, RAS", fmt::join(low, ", "), fmt::join(high, ", ")));
}

void describe_image(Session& session, InfoTable& info, const Path& /*path*/) {
  mri::Job job = job_of(session);
  const mri::ImageHeader header = load_scan_header(session.arguments(), "FILE", job);
  const Image image = mri::load_image(header, job);
  const Grid& grid = image.grid;
  info.add("format", header.format, "Format", header.format);
  if (header.dicom) info.add("series", header.dicom_series, "Series", std::to_string(header.dicom_series));
  info.add("size", grid.size, "Size", fmt::format("{} voxels", fmt::join(grid.size, " x ")));
  info.add(
      "volumes", image.volumes, "Volumes",
      fmt::format("{}{}", image.volumes, header.kind != mri::VolumeKind::unspecified ? ", a tensor" : ""));
  info.add("voxel_size_mm", voxel_size(grid), "Voxel size",
           fmt::format("{:.4g} mm", fmt::join(voxel_size(grid), " x ")));
  info.add("type", mri::sample_type_name(image.type), "Type", mri::sample_type_name(image.type));
  if (image.slope != 1 || image.intercept != 0) {
    info.add("scaling", {image.slope, image.intercept}, "Scaling",
             fmt::format("{:g} x stored + {:g}", image.slope, image.intercept));
  }
  add_value_range(info, image, session.execution());
  info.add("axes", axis_codes(grid), "Axes", axis_codes(grid));
  add_extent(info, world_bounds(grid));
  Json affine;
  std::vector<std::string> rows;
  for (std::size_t row = 0; row < 3; ++row) {
    const Vec3& linear = grid.voxel_to_world.linear[row];
    affine.push_back({linear[0], linear[1], linear[2], grid.voxel_to_world.offset[row]});
    rows.push_back(fmt::format("{:9.4f} {:10.4f}", fmt::join(linear, " "), grid.voxel_to_world.offset[row]));
  }
  affine.push_back({0, 0, 0, 1});
  info.add("affine", affine, "To world", fmt::format("{}", fmt::join(rows, "\n              ")));
  const mri::GradientSource source = gradient_source(session.arguments());
  if (mri::has_gradients(header, source)) add_gradients(info, mri::load_gradients(header, source, job));
}

}  // namespace tracta::app
