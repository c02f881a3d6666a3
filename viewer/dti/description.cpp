#include "viewer/dti/description.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/math/algebra.hpp"
#include "mri/tracking/options.hpp"
#include "mri/tracts/measures.hpp"
#include "mri/volume/brain_size.hpp"
#include "mri/volume/samples.hpp"
#include "viewer/dti/scene_maps.hpp"

namespace tracta::viewer {
namespace {

/// In the order of SceneKind.
constexpr std::array kKindNames{"scan", "tensor", "fod", "field", "maps"};
constexpr std::uint64_t kTrialSeeds = 4'000;
constexpr std::uint64_t kOpeningBrainSeeds = 2'000;
constexpr std::uint64_t kOpeningFieldSeeds = 200;
/// Of the longest side of what is shown: 6 mm in a human brain.
constexpr double kSeedRadiusShare = 1.0 / 28;
/// Fibres from left to right weigh up to 1 more, which in a brain favours the corpus callosum.
constexpr double kWeightOfAnyDirection = 0.1;

/// For each world axis, the side of the voxel that lies most nearly along it.
Vec3 world_spacing(const Grid& grid) {
  const Mat3 axes = with_unit_columns(grid.voxel_to_world.linear);
  Vec3 spacing{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto* const nearest =
        std::ranges::max_element(axes[axis], {}, [](double part) { return std::abs(part); });
    spacing[axis] = voxel_size(grid)[static_cast<std::size_t>(nearest - axes[axis].begin())];
  }
  return spacing;
}

/// Of the voxels that hold anything, or of the whole grid if none does.
std::array<Vec3, 2> filled_bounds(const Scene& scene) {
  const Grid& grid = scene.grid();
  const auto [outer_low, outer_high] = world_bounds(grid);
  const auto [corner, opposite] = world_bounds({{1, 1, 1}, {grid.voxel_to_world.linear}});
  Vec3 low = outer_high;
  Vec3 high = outer_low;
  const std::span<const float> values = mri::float_samples(scene.maps().back().image);
  for (std::size_t voxel = 0; voxel < values.size(); ++voxel) {
    if (values[voxel] == 0) continue;
    const Vec3 centre = grid.voxel_to_world * voxel_coordinates(grid, voxel);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], centre[axis] + corner[axis]);
      high[axis] = std::max(high[axis], centre[axis] + opposite[axis]);
    }
  }
  return low[0] < high[0] ? std::array{low, high} : std::array{outer_low, outer_high};
}

TrackRequest opening_request(const Scene& scene, Algorithm algorithm) {
  TrackRequest tracking = TrackRequest::by(algorithm);
  tracking.track = mri::with_lengths(tracking.track, scene.grid(), scene.mask());
  tracking.track.seeds = kOpeningBrainSeeds;
  tracking.track.step_mm = mri::to_figures(tracking.track.step_mm, 3);
  return tracking;
}

TrackRequest opening_flow(const Scene& scene) {
  const double half_voxel = std::ranges::min(voxel_size(scene.grid())) / 2;
  return {.track = {.seeds = kOpeningFieldSeeds},
          .flow = {.step = mri::to_figures(half_voxel / display_high(scene.maps().front().image), 2),
                   .steps = 200,
                   .both_ways = true}};
}

/// The middle of the points in the cell of space that the most, and the longest, fibres pass through.
Vec3 busiest_place(const Scene& scene, TrackRequest trial, double cell_mm, const Vec3& otherwise,
                   const Execution& execution) {
  struct Cell {
    double weight = 0;
    Vec3 weighted_sum{};
  };
  std::map<Vec3, Cell> cells;
  const FibreSink count = [&](const FibreBatch& batch) {
    for (std::size_t index = 0; index < batch.size(); ++index) {
      const std::span<const Point> fibre = batch.fibre(index);
      const double length_mm = mri::fibre_length(fibre, CpuBackend::simd);
      Vec3 last_key{NAN, NAN, NAN};
      for (std::size_t at = 1; at < fibre.size(); ++at) {
        const Vec3 point = to_vec3(fibre[at]);
        Vec3 key = (1 / cell_mm) * point;
        for (double& part : key) part = std::floor(part);
        // Once a cell, or a line that comes to rest would outweigh all others.
        if (std::exchange(last_key, key) == key) continue;
        const double sideways = normalised(point - to_vec3(fibre[at - 1]))[0];
        const double weight = length_mm * (kWeightOfAnyDirection + sideways * sideways);
        Cell& cell = cells[key];
        cell.weight += weight;
        cell.weighted_sum = cell.weighted_sum + weight * point;
      }
    }
  };
  trial.track.seeds = scene.kind() == SceneKind::field ? trial.track.seeds : kTrialSeeds;
  scene.track(trial, count, execution);
  const auto busiest =
      std::ranges::max_element(cells, {}, [](const auto& entry) { return entry.second.weight; });
  if (busiest == cells.end() || busiest->second.weight == 0) return otherwise;
  return (1 / busiest->second.weight) * busiest->second.weighted_sum;
}

}  // namespace

nlohmann::json describe_grid(const Grid& grid) {
  nlohmann::json about{{"size", grid.size}, {"bounds", world_bounds(grid)}};
  const auto [rows, offset] = inverse(grid.voxel_to_world);
  for (std::size_t axis = 0; axis < 3; ++axis)
    about["world_to_voxel"].push_back({rows[axis][0], rows[axis][1], rows[axis][2], offset[axis]});
  return about;
}

nlohmann::json describe_scene(const Scene& scene, const Execution& execution) {
  const Grid& grid = scene.grid();
  const auto [low, high] = filled_bounds(scene);
  const double radius = mri::to_figures(kSeedRadiusShare * std::ranges::max(high - low), 1);
  const std::vector<Algorithm> algorithms = algorithms_of(scene.kind());
  const TrackRequest tracking =
      scene.kind() == SceneKind::field
          ? opening_flow(scene)
          : opening_request(scene, algorithms.empty() ? Algorithm::tensor : algorithms[0]);
  Vec3 centre = 0.5 * (low + high);
  if (scene.kind() != SceneKind::maps) centre = busiest_place(scene, tracking, radius, centre, execution);
  nlohmann::json about = describe_grid(grid);
  about.update({{"kind", kKindNames.at(static_cast<std::size_t>(scene.kind()))},
                {"origin", grid.voxel_to_world.offset},
                {"spacing", world_spacing(grid)},
                {"bounds", {low, high}},
                {"seed", {{"centre", centre}, {"radius", radius}}},
                {"settings", request_settings(tracking, scene.kind())},
                {"algorithms", nlohmann::json::object()}});
  for (const Algorithm algorithm : algorithms) {
    const TrackRequest opening = opening_request(scene, algorithm);
    about["algorithms"][name_of(algorithm)] = {{"settings", request_settings(opening, scene.kind())},
                                               {"limits", request_limits(opening)}};
  }
  for (const ScalarMap& map : scene.maps()) {
    about["maps"].push_back({{"name", map.name}, {"unit", map.unit}, {"high", display_high(map.image)}});
  }
  return about;
}

Reply scene_volumes(const Scene& scene) {
  const std::size_t voxels = scene.grid().voxel_count();
  const std::span<const float> directions = mri::float_samples(scene.directions());
  const auto packed = std::make_shared<std::string>(3 * voxels, '\0');
  for (std::size_t at = 0; at < packed->size(); ++at) {
    (*packed)[at] = static_cast<char>(std::lrint(127 * directions[at % 3 * voxels + at / 3]));
  }
  Reply reply{kBinary, {}, packed};
  for (const ScalarMap& map : scene.maps()) {
    reply.pieces.emplace_back(static_cast<const char*>(map.image.samples.get()), voxels * sizeof(float));
  }
  reply.pieces.emplace_back(*packed);
  return reply;
}

}  // namespace tracta::viewer
