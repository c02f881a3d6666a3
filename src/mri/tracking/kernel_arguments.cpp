#include "mri/tracking/kernel_arguments.hpp"

#include <cmath>

#include "base/math/algebra.hpp"

namespace tracta::mri {
namespace {

kernels::Triple to_triple(const Vec3& vector) {
  const Point point = to_point(vector);
  return {point.x, point.y, point.z};
}

kernels::Transform to_transform(const Affine& affine) {
  return {to_triple(affine.linear[0]), to_triple(affine.linear[1]), to_triple(affine.linear[2]),
          to_triple(affine.offset)};
}

kernels::Lattice to_lattice(const Grid& grid) {
  return {to_transform(inverse(grid.voxel_to_world)),
          to_triple(voxel_coordinates(grid, grid.voxel_count() - 1)),
          static_cast<std::uint32_t>(grid.size[0]), static_cast<std::uint32_t>(grid.size[1])};
}

kernels::TraceSettings common_settings(const Field& field, Integrator integrator, double step,
                                       const JoinRules& join) {
  return {.field = to_lattice(field.grid),
          .stages = stage_count(integrator),
          .step = static_cast<float>(step),
          .min_steps = join.min_steps,
          .max_steps = join.max_steps};
}

/// The nearest floats on the side of `direction`, so that a point compares with them as with the doubles.
kernels::Triple rounded_towards(const Vec3& vector, float direction) {
  const auto rounded = [&](double exact) {
    const auto nearest = static_cast<float>(exact);
    return (direction > 0 ? nearest < exact : nearest > exact) ? std::nextafter(nearest, direction) : nearest;
  };
  return {rounded(vector[0]), rounded(vector[1]), rounded(vector[2])};
}

kernels::RegionShape bounded_shape(std::uint32_t kind, const Box& box) {
  return {
      .kind = kind, .low = rounded_towards(box.low, INFINITY), .high = rounded_towards(box.high, -INFINITY)};
}

kernels::RegionShape region_shape(const Region& region, std::vector<std::uint8_t>& mask_bytes) {
  if (const auto* sphere = std::get_if<Sphere>(&region)) {
    return {.kind = REGION_SPHERE,
            .low = to_triple(sphere->centre),
            .squared_radius = static_cast<float>(sphere->radius * sphere->radius)};
  }
  if (const auto* box = std::get_if<Box>(&region)) return bounded_shape(REGION_BOX, *box);
  if (const auto* plane = std::get_if<Plane>(&region)) {
    Box flat{{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}};
    flat.low[plane->axis] = flat.high[plane->axis] = plane->position;
    return bounded_shape(REGION_PLANE, flat);
  }
  const Mask& mask = *std::get<std::shared_ptr<const Mask>>(region);
  const std::size_t first_byte = mask_bytes.size();
  mask_bytes.insert(mask_bytes.end(), mask.inside.begin(), mask.inside.end());
  return {.first_byte = first_byte, .kind = REGION_MASK, .lattice = to_lattice(mask.grid)};
}

}  // namespace

kernels::TraceSettings trace_settings(const TrackRules& rules, const JoinRules& join) {
  kernels::TraceSettings settings = common_settings(rules.field, rules.integrator, rules.step_mm, join);
  if (rules.mask != nullptr) {
    settings.mask = to_lattice(rules.mask->grid);
    settings.has_mask = 1;
  }
  settings.forward_steps = settings.backward_steps = rules.max_steps;
  settings.min_spread = min_spread_ratio(rules.fa_stop);
  settings.max_turn = static_cast<float>(rules.max_turn);
  settings.max_first_turn = static_cast<float>(rules.max_first_turn);
  return settings;
}

kernels::TraceSettings trace_settings(const FlowRules& rules, const JoinRules& join) {
  kernels::TraceSettings settings = common_settings(rules.field, rules.integrator, rules.step, join);
  settings.forward_steps = rules.steps;
  settings.backward_steps = rules.both_ways ? rules.steps : 0;
  return settings;
}

kernels::SeedSettings seed_settings(const Seeder& seeder) {
  return {.key = seeder.key,
          .voxels = static_cast<std::uint32_t>(seeder.voxels.size()),
          .width = static_cast<std::uint32_t>(seeder.grid.size[0]),
          .height = static_cast<std::uint32_t>(seeder.grid.size[1]),
          .most_draws = seeder.kind == Seeder::Kind::ball ? kMaxBallDraws : 1,
          .to_world = to_transform(seeder.grid.voxel_to_world)};
}

PackedRegions pack_regions(std::span<const Region> include, std::span<const Region> exclude) {
  PackedRegions packed;
  for (const Region& region : include) packed.shapes.push_back(region_shape(region, packed.mask_bytes));
  for (const Region& region : exclude) {
    packed.shapes.push_back(region_shape(region, packed.mask_bytes));
    packed.shapes.back().is_excluded = 1;
  }
  return packed;
}

}  // namespace tracta::mri
