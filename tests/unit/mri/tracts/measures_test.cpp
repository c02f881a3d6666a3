#include "mri/tracts/measures.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <rapidcheck.h>

#include <random>

#include "base/math/algebra.hpp"
#include "mri/volume/samples.hpp"
#include "mri/volume/voxel_lookup.hpp"

namespace tracta::mri {
namespace {

/// Checks the property on each instruction set that this machine has.
template <class Property>
void check_on_every_target(Property property) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_TRUE(rc::check(property)) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

/// Sheared and left-handed, with sides from one voxel up.
Grid small_grid(std::mt19937& random) {
  return {{1 + random() % 5, 1 + random() % 5, 1 + random() % 5},
          {{{{0, -2, 0.5}, {1.5, 0, 0}, {0.25, 0, -3}}}, {4, -3, 7}}};
}

/// In and around the grid, at multiples of `spacing` voxels from `shift`.
std::vector<Point> points_around(const Grid& grid, double spacing, double shift, std::mt19937& random) {
  std::vector<Point> points(random() % 70);
  for (Point& point : points) {
    Vec3 voxel{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto places = static_cast<unsigned>(static_cast<double>(grid.size[axis] + 1) / spacing);
      voxel[axis] = static_cast<double>(random() % places) * spacing + shift - 1;
    }
    point = to_point(grid.voxel_to_world * voxel);
  }
  points.push_back({3e38F, -3e38F, 3e38F});
  return points;
}

TEST(VoxelLookup, AgreesWithScalarCodeEvenOnFaces) {
  check_on_every_target([](unsigned seed) {
    std::mt19937 random(seed);
    const Grid grid = small_grid(random);
    const Affine to_voxel = inverse(grid.voxel_to_world);
    const std::vector<Point> points = points_around(grid, 0.5, 0, random);
    std::vector<std::int32_t> voxels(points.size());
    nearest_voxels(grid, to_voxel, points, voxels.data());
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto expected = nearest_voxel(grid, to_voxel * to_vec3(points[i]));
      RC_ASSERT(voxels[i] == (expected ? static_cast<std::int32_t>(*expected) : kNoVoxel));
    }
  });
}

TEST(MapSampler, AgreesWithTheReference) {
  check_on_every_target([](unsigned seed) {
    std::mt19937 random(seed);
    const FloatImage map(small_grid(random), 1);
    for (float& value : map.values) value = random() % 30 == 0 ? NAN : static_cast<float>(random() % 100);
    const std::vector<Point> points = points_around(map.image.grid, 0.125, 0.01, random);
    const MapSampler sampler(map.image);
    std::vector<float> found(points.size());
    std::vector<float> expected(points.size());
    sampler.sample(points, found.data(), CpuBackend::simd);
    sampler.sample(points, expected.data(), CpuBackend::reference);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const bool agrees =
          std::isnan(expected[i]) ? std::isnan(found[i]) : std::abs(found[i] - expected[i]) < 1e-3;
      RC_ASSERT(agrees);
    }
  });
}

TEST(FibreLength, IsThatOfAStaircaseOfAnyNumberOfSteps) {
  check_on_every_target([] {
    const int steps = *rc::gen::inRange(0, 700);
    std::vector<Point> fibre{{0, 0, 0}};
    for (int step = 1; step <= steps; ++step) {
      fibre.push_back(
          {static_cast<float>(2 * step), static_cast<float>(step % 2), static_cast<float>(-2 * step)});
    }
    RC_ASSERT(fibre_length(fibre, CpuBackend::simd) == 3 * steps);
    RC_ASSERT(fibre_length(fibre, CpuBackend::reference) == 3 * steps);
  });
}

TEST(FiniteMoments, KeepASmallSpreadUnderALargeMean) {
  check_on_every_target([] {
    const int count = 2 + *rc::gen::inRange(0, 50);
    std::vector<float> values{NAN};
    for (int i = 0; i < count; ++i)
      values.insert(values.end(), {static_cast<float>(16'000'000 + i), INFINITY});
    for (const CpuBackend backend : {CpuBackend::simd, CpuBackend::reference}) {
      const Moments moments = finite_moments(values, backend);
      RC_ASSERT(std::abs(moments.mean() - (16'000'000 + (count - 1) / 2.0)) < 1e-6);
      RC_ASSERT(std::abs(moments.sd() - std::sqrt(count * (count + 1) / 12.0)) < 1e-6);
    }
  });
}

}  // namespace
}  // namespace tracta::mri
