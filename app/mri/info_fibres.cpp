#include "app/mri/info_fibres.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/mri/fibre_commands.hpp"
#include "app/mri/info_volume.hpp"
#include "base/core/text.hpp"
#include "base/math/algebra.hpp"
#include "mri/tract_io/fibre_properties.hpp"
#include "mri/tracts/measures.hpp"

namespace tracta::app {
namespace {

void add_fibre_header(InfoTable& info, const mri::FibreHeader& header) {
  info.add("format", header.format, "Format", header.format);
  if (const std::optional<Grid>& grid = header.grid) {
    info.add("grid",
             {{"size", grid->size}, {"voxel_size_mm", voxel_size(*grid)}, {"axes", axis_codes(*grid)}},
             "Grid",
             fmt::format("{} voxels of {:.4g} mm, {}", fmt::join(grid->size, " x "),
                         fmt::join(voxel_size(*grid), " x "), axis_codes(*grid)));
  }
  const auto add_names = [&](const std::string& key, std::string_view label, bool on_points, bool is_group) {
    std::vector<std::string> names;
    std::vector<std::string> shown;
    for (const mri::FibreField& field : header.fields) {
      if (field.on_points != on_points || field.is_group != is_group) continue;
      names.push_back(field.name);
      shown.push_back(excerpt(field.name) + (field.width > 1 ? fmt::format(" x {}", field.width) : ""));
    }
    if (!names.empty()) info.add(key, names, label, fmt::format("{}", fmt::join(shown, ", ")));
  };
  add_names("data_on_points", "On points", true, false);
  add_names("data_on_fibres", "On fibres", false, false);
  add_names("groups", "Groups", false, true);
  if (header.properties.empty()) return;
  std::vector<std::string> shown;
  shown.reserve(header.properties.size());
  for (const auto& [key, value] : header.properties)
    shown.push_back(excerpt(fmt::format("{}: {}", key, value)));
  info.add("properties", mri::property_lines(header.properties), "Properties",
           fmt::to_string(fmt::join(shown, ", ")));
}

}  // namespace

void describe_fibres(Session& session, InfoTable& info, const Path& path) {
  const std::unique_ptr<mri::FibreReader> reader = open_fibre_input(session, path, FibreAxes::do_not_matter);
  add_fibre_header(info, reader->header());
  Progress progress(session.execution(), "Reading", reader->header().count.value_or(0));
  Moments lengths;
  double shortest = INFINITY;
  double longest = 0;
  std::uint64_t points = 0;
  Point low{INFINITY, INFINITY, INFINITY};
  Point high{-INFINITY, -INFINITY, -INFINITY};
  for (FibreBatch batch; reader->read(batch); progress.advance(batch.size())) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const double length = mri::fibre_length(batch.fibre(i), CpuBackend::simd);
      lengths.add(length);
      shortest = std::min(shortest, length);
      longest = std::max(longest, length);
    }
    for (const Point& p : batch.points) {
      low = {std::min(low.x, p.x), std::min(low.y, p.y), std::min(low.z, p.z)};
      high = {std::max(high.x, p.x), std::max(high.y, p.y), std::max(high.z, p.z)};
    }
    points += batch.points.size();
  }
  info.add("fibres", lengths.count, "Fibres", with_commas(lengths.count));
  info.add("points", points, "Points", with_commas(points));
  if (points == 0) return;
  info.add("length_mm", {{"min", shortest}, {"mean", lengths.mean()}, {"max", longest}}, "Lengths",
           fmt::format("{:.1f} to {:.1f} mm, mean {:.1f}", shortest, longest, lengths.mean()));
  if (reader->header().states_axes || given_vtk_space(session))
    return add_extent(info, {to_vec3(low), to_vec3(high)});
  info.add("bounds_mm", nullptr, "Extent",
           "unknown, since the file does not state its axes: give --vtk-space");
}

}  // namespace tracta::app
