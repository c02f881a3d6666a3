#include "mri/tracts/density.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

#include "base/math/algebra.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

std::vector<float> density_of_fibre(const std::vector<Point>& fibre, const Grid& grid, const char* device) {
  bool is_waiting = true;
  const FibreSource source = [&](FibreBatch& batch) {
    batch = {fibre, {0, fibre.size()}};
    return std::exchange(is_waiting, false);
  };
  const Image image = map_density(source, grid, {.device = device, .threads = 1}).image;
  return {float_samples(image).begin(), float_samples(image).end()};
}

/// In voxels: the most of any one step that lies in the voxel with this centre.
double longest_stay(const std::vector<Vec3>& places, const Vec3& centre) {
  double longest = 0;
  for (std::size_t i = 1; i < places.size(); ++i) {
    const Vec3 step = places[i] - places[i - 1];
    double enters = 0;
    double leaves = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double middle = (centre[axis] - places[i - 1][axis]) / step[axis];
      enters = std::max(enters, middle - 0.5 / std::abs(step[axis]));
      leaves = std::min(leaves, middle + 0.5 / std::abs(step[axis]));
    }
    longest = std::max(longest, (leaves - enters) * norm(step));
  }
  return longest;
}

TEST(Density, CountsJustTheVoxelsThatAFibrePassesThrough) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::size_t visited = 0;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (int round = 0; round < 100; ++round) {
      const Grid grid{{1 + random() % 5, 1 + random() % 5, 1 + random() % 5},
                      {{{{0, -2, 0.5}, {1.5, 0, 0}, {0.25, 0, -3}}}, {4, -3, 7}}};
      std::vector<Point> fibre(2 + random() % 30);
      std::vector<Vec3> places;
      for (Point& point : fibre) {
        const double spread = round % 2 == 0 ? 0.7 : 3;
        point = to_point(grid.voxel_to_world *
                         (Vec3{1, 1, 1} + spread * Vec3{normal(random), normal(random), normal(random)}));
        places.push_back(inverse(grid.voxel_to_world) * to_vec3(point));
      }
      const std::vector<float> counts = density_of_fibre(fibre, grid, "cpu");
      ASSERT_EQ(counts, density_of_fibre(fibre, grid, "reference"));
      for (std::size_t voxel = 0; voxel < counts.size(); ++voxel) {
        const double stay = longest_stay(places, voxel_coordinates(grid, voxel));
        if (stay > 0 && stay < 1e-3) continue;
        ASSERT_EQ(counts[voxel], stay > 0 ? 1 : 0) << round << " " << voxel;
        visited += stay > 0 ? 1 : 0;
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
  EXPECT_GT(visited, 300U);
}

TEST(Density, PassesOverVoxelsThatAreTouchedOnlyAtAnEdge) {
  const Grid grid{{5, 5, 5}, {{{{-1.7, 0, 0}, {0, 1.7, 0}, {0, 0, 1.7}}}, {90, -126, -72}}};
  for (const char* device : {"cpu", "reference"}) {
    const auto count = [&](const Vec3& from, const Vec3& to) {
      std::vector<Point> fibre{to_point(grid.voxel_to_world * from), to_point(grid.voxel_to_world * to)};
      const std::vector<float> counts = density_of_fibre(fibre, grid, device);
      std::ranges::reverse(fibre);
      EXPECT_EQ(counts, density_of_fibre(fibre, grid, device));
      return std::accumulate(counts.begin(), counts.end(), 0.0F);
    };
    EXPECT_EQ(count({0, 0, 0}, {4, 4, 4}), 5);
    std::vector<Point> short_steps;
    short_steps.reserve(40);
    for (int i = 0; i < 40; ++i)
      short_steps.push_back(to_point(grid.voxel_to_world * (0.8 * std::abs(i % 10 - 5) * Vec3{1, 1, 1})));
    EXPECT_EQ(std::ranges::count(density_of_fibre(short_steps, grid, device), 1), 5);
    EXPECT_EQ(count({-3, 6, 2}, {6, -3, 2}), 4);
    EXPECT_EQ(count({-2, 1, 0}, {1, -2, 0}), 0);
    EXPECT_EQ(count({-900, 2, 2}, {900, 2, 2}), 5);
    EXPECT_EQ(count({1e37, 9, 2}, {-1e37, 9, 3}), 0);
  }
}

}  // namespace
}  // namespace tracta::mri
