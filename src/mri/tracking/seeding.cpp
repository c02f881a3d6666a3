#include "mri/tracking/seeding.hpp"

#include <algorithm>
#include <limits>

#include "base/math/algebra.hpp"
#include "base/math/random.hpp"
#include "mri/volume/regions.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

Vec3 in_cube(const std::array<std::uint32_t, 4>& words) {
  return 2.0 * Vec3{unit_interval(words[0]), unit_interval(words[1]), unit_interval(words[2])} -
         Vec3{1, 1, 1};
}

Affine stretched(const Vec3& half_sides, const Vec3& centre) {
  return {{{{half_sides[0], 0, 0}, {0, half_sides[1], 0}, {0, 0, half_sides[2]}}}, centre};
}

Seeder seeder_in(const Vec3& low, const Vec3& high) {
  return {.kind = Seeder::Kind::cube,
          .grid = {.voxel_to_world = stretched(0.5 * (high - low), 0.5 * (high + low))}};
}

Seeder seeder_in(const Mask& mask) {
  Seeder seeder{.kind = Seeder::Kind::voxels, .grid = mask.grid};
  for (std::size_t voxel = 0; voxel < mask.inside.size(); ++voxel) {
    if (mask.inside[voxel] != 0) seeder.voxels.push_back(static_cast<std::uint32_t>(voxel));
  }
  if (seeder.voxels.empty()) throw Error("the seed region is empty. Give a mask that has a voxel set.");
  return seeder;
}

Seeder seeder_in(const Region& region, const Grid& field) {
  validate_region(region);
  if (const auto* sphere = std::get_if<Sphere>(&region)) {
    const double radius = sphere->radius;
    return {.kind = Seeder::Kind::ball,
            .grid = {.voxel_to_world = stretched({radius, radius, radius}, sphere->centre)}};
  }
  if (const auto* box = std::get_if<Box>(&region)) return seeder_in(box->low, box->high);
  if (const auto* plane = std::get_if<Plane>(&region)) {
    auto [low, high] = world_bounds(field);
    low[plane->axis] = high[plane->axis] = plane->position;
    return seeder_in(low, high);
  }
  return seeder_in(*std::get<std::shared_ptr<const Mask>>(region));
}

Seeder seeder_in(const Grid& field) {
  const Vec3 last = voxel_coordinates(field, field.voxel_count() - 1);
  Seeder seeder = seeder_in(Vec3{-0.5, -0.5, -0.5}, last + Vec3{0.5, 0.5, 0.5});
  seeder.grid.voxel_to_world = field.voxel_to_world * seeder.grid.voxel_to_world;
  return seeder;
}

}  // namespace

Point Seeder::operator()(std::uint64_t index) const {
  if (kind == Kind::points) return points[index];
  const std::array<std::uint32_t, 4> words = random_words(key, index);
  Vec3 local = in_cube(words);
  if (kind == Kind::voxels) {
    local = voxel_coordinates(grid, voxels[std::uint64_t{words[3]} * voxels.size() >> 32]) + 0.5 * local;
  }
  for (std::uint32_t draw = 1; kind == Kind::ball && dot(local, local) > 1 && draw < kMaxBallDraws; ++draw) {
    local = in_cube(random_words(key, index, draw));
  }
  return to_point(grid.voxel_to_world * local);
}

Seeder make_seeder(const TrackOptions& options, const Grid& field, const Mask* mask) {
  if (!options.seed_points.empty()) {
    if (options.seed_region) throw UsageError("give either a seed region or seed points, not both.");
    return {.points = options.seed_points};
  }
  Seeder seeder = options.seed_region ? seeder_in(*options.seed_region, field)
                  : mask != nullptr   ? seeder_in(*mask)
                                      : seeder_in(field);
  seeder.key = options.rng_seed;
  return seeder;
}

std::uint64_t seed_count(const TrackOptions& options) {
  constexpr std::uint64_t kSeedsPerSelected = 1000;
  constexpr std::uint64_t kDefaultSeeds = 200'000;
  const std::uint64_t points = options.seed_points.size();
  if (points > 0) return options.seeds > 0 ? std::min(options.seeds, points) : points;
  if (options.seeds > 0) return options.seeds;
  if (options.select == 0) return kDefaultSeeds;
  return std::min(options.select, std::numeric_limits<std::uint64_t>::max() / kSeedsPerSelected) *
         kSeedsPerSelected;
}

std::vector<Point> first_seeds(const TrackOptions& options, const Grid& field) {
  const Seeder seeder = make_seeder(options, field, nullptr);
  std::vector<Point> seeds(seed_count(options));
  for (std::size_t index = 0; index < seeds.size(); ++index) seeds[index] = seeder(index);
  return seeds;
}

void refuse_seeds_that_miss(const TrackOptions& options, const Path& name, const Grid& field,
                            const Mask* mask) {
  const Seeder seeder = make_seeder(options, field, mask);
  const Affine to_field = inverse(field.voxel_to_world);
  const Affine to_mask = mask != nullptr ? inverse(mask->grid.voxel_to_world) : Affine{};
  const std::uint64_t tries = seeder.points.empty() ? 100'000 : seeder.points.size();
  for (std::uint64_t index = 0; index < tries; ++index) {
    const Vec3 seed = to_vec3(seeder(index));
    if (!nearest_voxel(field, to_field * seed)) continue;
    if (mask == nullptr) return;
    const auto voxel = nearest_voxel(mask->grid, to_mask * seed);
    if (voxel && mask->inside[*voxel] != 0) return;
  }
  throw file_error(
      name,
      std::string("the seed region is empty within the ") + (mask != nullptr ? "tracking mask" : "image"),
      "Give seeds in world RAS millimetres; `tracta info` shows where an image lies");
}

}  // namespace tracta::mri
