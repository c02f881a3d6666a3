#include "mri/atlas_io/dsi_studio.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "base/core/limits.hpp"
#include "base/io/byte_reader.hpp"
#include "base/math/algebra.hpp"
#include "mri/atlas_io/mat_file.hpp"
#include "mri/volume/limits.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kFibDirections = 3;
/// A streamline's coordinates count in these parts of a voxel.
constexpr double kTtUnitsInVoxel = 32;
constexpr double kFarthestAtlasMm = 1e6;

/// Unlike the other matrices, a transform is stored row by row.
Affine dsi_transform(const MatFile& file, std::string_view name) {
  const std::vector<float> values = file.numbers(name, 16);
  Affine affine;
  for (std::size_t row = 0; row < 3; ++row) {
    affine.linear[row] = {values[4 * row], values[4 * row + 1], values[4 * row + 2]};
    affine.offset[row] = values[4 * row + 3];
  }
  const auto is_near = [](float value) { return std::abs(value) < kFarthestAtlasMm; };
  if (!is_invertible(affine) || !std::ranges::all_of(values, is_near))
    throw file.error(fmt::format("its matrix {} does not place voxels in the world", name));
  return affine;
}

bool is_index_below(float value, std::size_t end) {
  return value >= 0 && value < static_cast<double>(end) && value == std::floor(value);
}

Grid fib_grid(const MatFile& file) {
  Grid grid{.voxel_to_world = dsi_transform(file, "trans")};
  const std::vector<float> sizes = file.numbers("dimension", 3);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (sizes[axis] == 0 || !is_index_below(sizes[axis], kMaxAxisVoxels + 1))
      throw file.error("its dimensions are not those of an image");
    grid.size[axis] = static_cast<std::size_t>(sizes[axis]);
  }
  return grid;
}

Image fib_map(const MatFile& file, std::string_view name, const Grid& grid) {
  const std::vector<float> values = file.numbers(name, grid.voxel_count());
  const FloatImage map(grid, 1);
  std::ranges::copy(values, map.values.begin());
  return map.image;
}

Image fib_peaks(const MatFile& file, const Grid& grid) {
  const std::vector<float> vertices = file.numbers("odf_vertices");
  const Mat3 to_world = with_unit_columns(grid.voxel_to_world.linear);
  const FloatImage peaks(grid, 3 * kFibDirections);
  for (std::size_t peak = 0; peak < kFibDirections; ++peak) {
    const std::vector<float> lengths = file.numbers(fmt::format("fa{}", peak), grid.voxel_count());
    const std::vector<float> indices = file.numbers(fmt::format("index{}", peak), grid.voxel_count());
    for (std::size_t voxel = 0; voxel < lengths.size(); ++voxel) {
      if (lengths[voxel] == 0) continue;
      if (!is_index_below(indices[voxel], vertices.size() / 3))
        throw file.error("a voxel has a direction that it does not list");
      const float* const vertex = &vertices[3 * static_cast<std::size_t>(indices[voxel])];
      const Vec3 direction = normalised(to_world * Vec3{vertex[0], vertex[1], vertex[2]});
      for (std::size_t axis = 0; axis < 3; ++axis)
        peaks.volume(3 * peak + axis)[voxel] = lengths[voxel] * static_cast<float>(direction[axis]);
    }
  }
  return peaks.image;
}

/// Each name becomes a file's, so it may not lead out of its folder.
std::vector<AtlasBundle> named_tt_bundles(const Path& path) {
  const auto is_plain = [](unsigned char letter) {
    return letter < 0x80 && (std::isalnum(letter) != 0 || letter == '_' || letter == '-');
  };
  const std::string text = open_file(path)->read_text(kMaxHeaderBytes);
  std::vector<AtlasBundle> bundles;
  std::set<std::string> taken;
  for (const std::string_view line : split(trimmed(without_byte_order_mark(text)), '\n')) {
    // Without a class the search gives npos, and so the whole line.
    const std::string_view name = trimmed(line.substr(line.find('_') + 1));
    if (name.empty() || !std::ranges::all_of(name, is_plain) || !taken.insert(lower_case(name)).second)
      throw damaged_file_error(path, fmt::format("{} is not a new name for a bundle", excerpt(line)));
    bundles.push_back({std::string(name), {}});
  }
  return bundles;
}

/// Takes the first record off `records`: the count of its coordinates, its first point as three int32, and
/// then each coordinate's difference from the last point's as an int8.
std::vector<Vec3> next_tt_streamline(std::string_view& records, const Affine& to_world, const MatFile& file) {
  constexpr std::size_t kOpening = 4 * sizeof(std::uint32_t);
  const std::size_t count = records.size() < kOpening ? 0 : load_number<std::uint32_t>(&records[0]);
  if (count == 0 || count % 3 != 0 || count / 3 > kMaxFibrePoints || count - 3 > records.size() - kOpening)
    throw file.error("a streamline is missing or cut short");
  std::vector<Vec3> points(count / 3);
  Vec3 units{};
  for (std::size_t point = 0; point < points.size(); ++point) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      units[axis] += point == 0 ? load_number<std::int32_t>(&records[sizeof(std::int32_t) * (axis + 1)])
                                : load_number<std::int8_t>(&records[kOpening + 3 * (point - 1) + axis]);
    }
    points[point] = to_world * ((1 / kTtUnitsInVoxel) * units);
  }
  records.remove_prefix(kOpening + count - 3);
  return points;
}

void add_thinned_streamline(std::span<const Vec3> points, double step_mm, FibreBatch& fibres) {
  double since_kept = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double onward = i + 1 < points.size() ? norm(points[i + 1] - points[i]) : HUGE_VAL;
    if (i == 0 || since_kept + onward > step_mm) {
      fibres.points.push_back(to_point(points[i]));
      since_kept = 0;
    }
    since_kept += onward;
  }
  fibres.end_fibre();
}

}  // namespace

FibTemplate read_fib_template(const Path& path) {
  const MatFile file(
      path, {"dimension", "trans", "odf_vertices", "iso", "fa0", "fa1", "fa2", "index0", "index1", "index2"});
  const Grid grid = fib_grid(file);
  // In this order, so that the file is known to hold a grid of that size before the peaks get their memory.
  return {fib_map(file, "fa0", grid), fib_map(file, "iso", grid), fib_peaks(file, grid)};
}

std::vector<AtlasBundle> read_tt_bundles(const Path& path, const Path& names, double step_mm) {
  const MatFile file(path, {"trans_to_mni", "cluster", "track"});
  const Affine to_world = dsi_transform(file, "trans_to_mni");
  std::vector<AtlasBundle> bundles = named_tt_bundles(names);
  std::string_view records = file.bytes("track");
  for (const float bundle : file.numbers("cluster")) {
    if (!is_index_below(bundle, bundles.size()))
      throw file.error(fmt::format("a streamline's bundle has no line in {}", names.filename().string()));
    add_thinned_streamline(next_tt_streamline(records, to_world, file), step_mm,
                           bundles[static_cast<std::size_t>(bundle)].fibres);
  }
  if (!records.empty()) throw file.error("it has streamlines that belong to no bundle");
  std::erase_if(bundles, [](const AtlasBundle& bundle) { return bundle.fibres.size() == 0; });
  return bundles;
}

}  // namespace tracta::mri
