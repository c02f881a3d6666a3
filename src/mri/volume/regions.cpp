#include "mri/volume/regions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>
#include <optional>

#include "base/core/progress.hpp"
#include "base/math/algebra.hpp"
#include "mri/volume/masks.hpp"
#include "mri/volume/voxel_lookup.hpp"
#include "mri/volume/voxel_walk.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

using MaskPointer = std::shared_ptr<const Mask>;

bool holds(const Sphere& sphere, const Vec3& world) {
  const Vec3 from_centre = world - sphere.centre;
  return dot(from_centre, from_centre) <= sphere.radius * sphere.radius;
}

bool holds(const Box& box, const Vec3& world) {
  return world[0] >= box.low[0] && world[0] <= box.high[0] && world[1] >= box.low[1] &&
         world[1] <= box.high[1] && world[2] >= box.low[2] && world[2] <= box.high[2];
}

bool reaches(std::span<const Point> fibre, const Plane& plane) {
  bool below = false;
  bool above = false;
  for (const Point& point : fibre) {
    const double coordinate = to_vec3(point)[plane.axis];
    below |= coordinate <= plane.position;
    above |= coordinate >= plane.position;
    if (below && above) return true;
  }
  return false;
}

template <class Predicate>
bool any_point(std::span<const Point> fibre, Predicate predicate) {
  return std::ranges::any_of(fibre, [&](const Point& point) { return predicate(to_vec3(point)); });
}

std::optional<Box> box_around(const Region& region) {
  if (const auto* box = std::get_if<Box>(&region)) return *box;
  if (const auto* sphere = std::get_if<Sphere>(&region)) {
    const Vec3 reach = sphere->radius * Vec3{1, 1, 1};
    return Box{sphere->centre - reach, sphere->centre + reach};
  }
  const Vec3 far{INFINITY, INFINITY, INFINITY};
  if (const auto* plane = std::get_if<Plane>(&region)) {
    Box box{-1 * far, far};
    box.low[plane->axis] = box.high[plane->axis] = plane->position;
    return box;
  }
  const Mask& mask = *std::get<MaskPointer>(region);
  std::optional<Box> box;
  const auto add = [&](std::size_t index) {
    if (!box) box = {far, -1 * far};
    const Vec3 world = mask.grid.voxel_to_world * voxel_coordinates(mask.grid, index);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double reach = voxel_reach(mask.grid, axis);
      box->low[axis] = std::min(box->low[axis], world[axis] - reach);
      box->high[axis] = std::max(box->high[axis], world[axis] + reach);
    }
  };
  // Only the first and the last voxel of a row can be extreme.
  for (std::size_t row = 0; row < mask.inside.size(); row += mask.grid.size[0]) {
    std::size_t first = row, last = row + mask.grid.size[0] - 1;
    while (first < last && mask.inside[first] == 0) ++first;
    if (mask.inside[first] == 0) continue;
    while (mask.inside[last] == 0) --last;
    add(first);
    add(last);
  }
  return box;
}

template <class Predicate>
Mask voxels_where(const Grid& grid, Predicate predicate) {
  Mask mask{grid, std::vector<std::uint8_t>(grid.voxel_count())};
  for (std::size_t index = 0; index < mask.inside.size(); ++index) {
    mask.inside[index] = predicate(grid.voxel_to_world * voxel_coordinates(grid, index)) ? 1 : 0;
  }
  return mask;
}

}  // namespace

void validate_region(const Region& region) {
  if (const auto* sphere = std::get_if<Sphere>(&region)) {
    if (!is_finite(sphere->centre) || !std::isfinite(sphere->radius) || sphere->radius <= 0) {
      throw UsageError("a sphere needs a finite centre and a radius above 0.");
    }
  } else if (const auto* box = std::get_if<Box>(&region)) {
    const Vec3 sides = box->high - box->low;
    if (!is_finite(sides) || std::ranges::min(sides) <= 0) {
      throw UsageError("a box needs three sides longer than 0. For a flat region use a plane.");
    }
  } else if (const auto* plane = std::get_if<Plane>(&region)) {
    if (plane->axis < 0 || plane->axis > 2 || !std::isfinite(plane->position)) {
      throw UsageError("a plane needs an axis from 0 to 2 and a finite position.");
    }
  } else {
    const auto& mask = std::get<MaskPointer>(region);
    if (!mask || mask->inside.size() != mask->grid.voxel_count() ||
        !is_invertible(mask->grid.voxel_to_world)) {
      throw UsageError("a mask needs one byte for each voxel of an invertible grid.");
    }
  }
}

RegionTest::RegionTest(Region region) : region_(std::move(region)) {
  validate_region(region_);
  if (const auto* mask = std::get_if<MaskPointer>(&region_)) {
    world_to_voxel_ = inverse((*mask)->grid.voxel_to_world);
    short_step_ = 1 / std::max({norm(world_to_voxel_.linear[0]), norm(world_to_voxel_.linear[1]),
                                norm(world_to_voxel_.linear[2])});
  } else if (const auto* sphere = std::get_if<Sphere>(&region_)) {
    short_step_ = sphere->radius;
  } else if (const auto* box = std::get_if<Box>(&region_)) {
    short_step_ = std::ranges::min(box->high - box->low);
  }
}

bool RegionTest::lies_on_a_long_step(std::span<const Point> fibre) const {
  // A long step is long along some axis, which is quicker to rule out.
  if (!moves_further_than(fibre, static_cast<float>(short_step_ / std::numbers::sqrt3))) return false;
  for (std::size_t i = 1; i < fibre.size(); ++i) {
    if (lies_on_step_if_long(to_vec3(fibre[i - 1]), to_vec3(fibre[i]))) return true;
  }
  return false;
}

bool RegionTest::lies_on_step_if_long(const Vec3& from, const Vec3& to) const {
  const Vec3 step = to - from;
  if (dot(step, step) <= short_step_ * short_step_) return false;
  if (const auto* box = std::get_if<Box>(&region_)) return part_in_box(*box, from, step).has_value();
  if (const auto* sphere = std::get_if<Sphere>(&region_))
    return holds(*sphere,
                 from + std::clamp(dot(sphere->centre - from, step) / dot(step, step), 0.0, 1.0) * step);
  const auto is_long = [](double voxels) { return std::abs(voxels) > 1 + kGrazingLength; };
  if (std::ranges::none_of(world_to_voxel_.linear * step, is_long)) return false;
  const Mask& mask = *std::get<MaskPointer>(region_);
  bool is_met = false;
  walk_voxels(mask.grid, world_to_voxel_ * from, world_to_voxel_ * to,
              [&](std::int32_t voxel) { is_met |= mask.inside[voxel] != 0; });
  return is_met;
}

bool RegionTest::touches(std::span<const Point> fibre) const {
  if (const auto* plane = std::get_if<Plane>(&region_)) return reaches(fibre, *plane);
  if (const auto* sphere = std::get_if<Sphere>(&region_)) {
    return any_point(fibre, [&](const Vec3& world) { return holds(*sphere, world); });
  }
  if (const auto* box = std::get_if<Box>(&region_)) {
    return any_point(fibre, [&](const Vec3& world) { return holds(*box, world); });
  }
  const Mask& mask = *std::get<MaskPointer>(region_);
  const auto is_inside = [&](std::int32_t voxel) { return voxel != kNoVoxel && mask.inside[voxel] != 0; };
  std::array<std::int32_t, 64> voxels;
  while (!fibre.empty()) {
    const std::size_t count = std::min(fibre.size(), voxels.size());
    nearest_voxels(mask.grid, world_to_voxel_, fibre.first(count), voxels.data());
    if (std::ranges::any_of(std::span(voxels).first(count), is_inside)) return true;
    fibre = fibre.subspan(count);
  }
  return false;
}

RegionFilter::RegionFilter(std::span<const Region> include, std::span<const Region> exclude, Tested tested)
    : include_(include.begin(), include.end()), exclude_(exclude.begin(), exclude.end()), tested_(tested) {}

bool RegionFilter::keeps(std::span<const Point> fibre) const {
  const auto touched = [&](const RegionTest& region) {
    return region.touches(fibre) ||
           (tested_ == Tested::points_and_long_steps && region.lies_on_a_long_step(fibre));
  };
  return std::ranges::all_of(include_, touched) && std::ranges::none_of(exclude_, touched);
}

Box box_around(const Grid& grid) {
  const Vec3 last = voxel_coordinates(grid, grid.voxel_count() - 1);
  const Vec3 centre = grid.voxel_to_world * (0.5 * last);
  Vec3 reach{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (std::size_t along = 0; along < 3; ++along)
      reach[axis] += std::abs(grid.voxel_to_world.linear[axis][along]) * (last[along] + 1) / 2;
  }
  return {centre - reach, centre + reach};
}

void warn_of_far_regions(std::span<const Region> include, std::span<const Region> exclude, const Box& box,
                         std::string_view what, double allowed_mm, const Execution& execution) {
  for (const auto& [regions, role] : {std::pair(include, "included"), std::pair(exclude, "excluded")}) {
    for (std::size_t i = 0; i < regions.size(); ++i) {
      const Box around = box_around(regions[i]).value_or(box);
      Vec3 gap{};
      for (std::size_t axis = 0; axis < 3; ++axis)
        gap[axis] = std::max({0.0, around.low[axis] - box.high[axis], box.low[axis] - around.high[axis]});
      if (norm(gap) <= allowed_mm) continue;
      warn(execution,
           fmt::format("{} region {} of {} lies about {:.0f} mm outside {}. Check that it is in the same "
                       "space, in world RAS millimetres.",
                       role, i + 1, regions.size(), norm(gap), what));
    }
  }
}

Mask rasterised(const Region& region, const Grid& grid) {
  validate_region(region);
  if (const auto* sphere = std::get_if<Sphere>(&region)) {
    return voxels_where(grid, [&](const Vec3& world) { return holds(*sphere, world); });
  }
  if (const auto* box = std::get_if<Box>(&region)) {
    return voxels_where(grid, [&](const Vec3& world) { return holds(*box, world); });
  }
  if (const auto* plane = std::get_if<Plane>(&region)) {
    const double reach = voxel_reach(grid, plane->axis);
    return voxels_where(grid, [&](const Vec3& world) {
      const double distance = plane->position - world[plane->axis];
      return distance >= -reach && distance < reach;
    });
  }
  return resampled(*std::get<MaskPointer>(region), grid);
}

}  // namespace tracta::mri
