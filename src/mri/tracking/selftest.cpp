#include "mri/tracking/selftest.hpp"

#include "base/math/algebra.hpp"
#include "mri/tracking/seeding.hpp"
#include "mri/volume/regions.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {
namespace {

/// Voxels of 2 mm round the origin.
Grid test_grid(std::size_t side, std::size_t slices) {
  const auto corner = [](std::size_t size) { return 1 - static_cast<double>(size); };
  return {{side, side, slices},
          {{{{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}}, {corner(side), corner(side), corner(slices)}}};
}

template <class Values>
Image test_image(const Grid& grid, Values values_at) {
  const FloatImage image(grid, values_at(Vec3{}).size());
  for (std::size_t voxel = 0; voxel < grid.voxel_count(); ++voxel) {
    const auto values = values_at(grid.voxel_to_world * voxel_coordinates(grid, voxel));
    for (std::size_t i = 0; i < values.size(); ++i) image.volume(i)[voxel] = static_cast<float>(values[i]);
  }
  return image.image;
}

/// Isotropic where the direction is zero.
std::array<double, 6> tensor_along(const Vec3& direction) {
  const auto [x, y, z] = std::sqrt(1.4e-3) * normalised(direction);
  return {x * x + 0.3e-3, y * y + 0.3e-3, z * z + 0.3e-3, x * y, x * z, y * z};
}

Vec3 round_z_axis(const Vec3& world) { return {-world[1], world[0], 0}; }

FibreSink collect_into(FibreBatch& all) {
  return [&all](const FibreBatch& batch) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      all.points.insert(all.points.end(), batch.fibre(i).begin(), batch.fibre(i).end());
      all.end_fibre();
    }
  };
}

/// How far a fibre of 100 mm strays from its circle, in mm.
double circle_error(const Execution& execution) {
  const Image tensors =
      test_image(test_grid(24, 2), [](const Vec3& world) { return tensor_along(round_z_axis(world)); });
  FibreBatch found;
  Tracker(tensors, nullptr, execution)
      .track({.seed_points = {{12, 16, 0}}, .step_mm = 2, .max_length_mm = 100}, collect_into(found),
             execution);
  double error = found.points.size() == 51 ? 0 : INFINITY;
  for (const Point& point : found.points) error = worse(error, std::abs(norm(to_vec3(point)) - 20));
  return error;
}

/// In a field along x, each seed of a ball gives a straight fibre with the seed in its middle. The regions
/// keep those with y below 0 and z above 0.
double straight_error(const Execution& execution) {
  const Grid grid = test_grid(8, 8);
  const TrackOptions options{
      .seed_region = Sphere{{}, 3},
      .seeds = 48,
      .rng_seed = 0x123456789,
      .include = {Plane{0, 0}, std::make_shared<const Mask>(rasterised(Box{{-9, -9, 0}, {9, 9, 9}}, grid))},
      .exclude = {Box{{-9, 0, -9}, {9, 9, 9}}, Sphere{{0, 0, 20}, 1}},
      .integrator = Integrator::rk2,
      .step_mm = 1,
      .min_length_mm = 0,
      .max_length_mm = 8};
  FibreBatch found;
  Tracker(test_image(grid, [](const Vec3&) { return tensor_along({1, 0, 0}); }), nullptr, execution)
      .track(options, collect_into(found), execution);

  const Seeder seeder = make_seeder(options, grid, nullptr);
  std::vector<Vec3> expected;
  for (std::uint64_t index = 0; index < options.seeds; ++index) {
    const Vec3 seed = to_vec3(seeder(index));
    for (int step = -4; step <= 4 && seed[1] < 0 && seed[2] > 0; ++step)
      expected.push_back(seed + Vec3{1.0 * step, 0, 0});
  }
  if (found.points.size() != expected.size()) return INFINITY;
  double error = 0;
  for (std::size_t i = 0; i < expected.size(); ++i)
    error = worse(error, norm(to_vec3(found.points[i]) - expected[i]));
  return error;
}

/// Against the exact rotation, in mm.
double rotation_error(const Execution& execution) {
  const std::array<Point, 1> seeds{{{5, 0, 0}}};
  FibreBatch found;
  Flow(test_image(test_grid(8, 2), round_z_axis), execution)
      .trace(seeds, {.step = 0.05, .steps = 20, .both_ways = true}, collect_into(found), execution);
  double error = found.points.size() == 41 ? 0 : INFINITY;
  for (std::size_t i = 0; i < found.points.size(); ++i) {
    const double time = 0.05 * (static_cast<double>(i) - 20);
    error = worse(error, norm(to_vec3(found.points[i]) - Vec3{5 * std::cos(time), 5 * std::sin(time), 0}));
  }
  return error;
}

/// The mean of each fibre's points, in mm.
FibreSink centres_into(BenchmarkOutput* output) {
  return [output](const FibreBatch& batch) {
    for (std::size_t i = 0; output != nullptr && i < batch.size(); ++i) {
      Vec3 sum{};
      for (const Point& point : batch.fibre(i)) sum = sum + to_vec3(point);
      for (const double each : sum)
        output->push_back(static_cast<float>(each / static_cast<double>(batch.fibre(i).size())));
    }
  };
}

/// A field of a head's size. Its fibres are quarter turns of helices, from a few to 200 mm long. Seeds keep
/// away from where fibres end, so that rounding never decides whether one gives a fibre.
BenchmarkJob prepare_tracking(std::uint64_t seeds, const Execution& execution) {
  const Image tensors = test_image(test_grid(96, 60), [](const Vec3& world) {
    const bool in_wall = std::abs(world[0]) < 2 || std::abs(world[1]) < 2;
    return tensor_along(in_wall ? Vec3{} : normalised(round_z_axis(world)) + Vec3{0, 0, 0.3});
  });
  const auto mask = std::make_shared<const Mask>(rasterised(Sphere{{}, 94}, tensors.grid));
  const auto inner = std::make_shared<Mask>(rasterised(Sphere{{}, 88}, tensors.grid));
  for (std::size_t voxel = 0; voxel < inner->inside.size(); ++voxel) {
    const Vec3 world = tensors.grid.voxel_to_world * voxel_coordinates(tensors.grid, voxel);
    if (std::min(std::abs(world[0]), std::abs(world[1])) < 4 || std::abs(world[2]) > 56)
      inner->inside[voxel] = 0;
  }
  const TrackOptions options{.seed_region = inner, .seeds = seeds, .min_length_mm = 0};
  return [=, tracker = Tracker(tensors, mask, execution)](BenchmarkOutput* output) {
    const TrackSummary summary = tracker.track(options, centres_into(output), execution);
    return summary.points - summary.fibres;
  };
}

BenchmarkJob prepare_flow(std::uint64_t count, const Execution& execution) {
  const Grid grid = test_grid(96, 60);
  const Seeder seeder = make_seeder({.seed_region = Sphere{{}, 58}}, grid, nullptr);
  std::vector<Point> seeds(count);
  for (std::size_t i = 0; i < count; ++i) seeds[i] = seeder(i);
  return [=, flow = Flow(test_image(grid, round_z_axis), execution)](BenchmarkOutput* output) {
    const TrackSummary summary =
        flow.trace(seeds, {.step = 0.025, .steps = 100}, centres_into(output), execution);
    return summary.points - summary.fibres;
  };
}

}  // namespace

SelfTests tracking_selftests() {
  const std::vector<std::uint64_t> sizes{1'000, 10'000, 100'000, 1'000'000};
  constexpr double kCentreMm = 0.01;
  // Rounding stops a few fibres a step sooner or later.
  constexpr double kStrayFibres = 1e-3;
  return {"tracking",
          {{"fibre round a circle", 0.02, circle_error},
           {"seeds, regions and lengths", 1e-5, straight_error},
           {"flow round an axis", 1e-5, rotation_error}},
          {{"RK4 through tensors, field resident", "seeds", "steps", sizes, prepare_tracking, kCentreMm,
            kStrayFibres},
           {"RK4 through vectors, field resident", "seeds", "steps", sizes, prepare_flow, kCentreMm}}};
}

}  // namespace tracta::mri
