// Every path through the tracking kernels, in so few steps that Oclgrind can run them.
#include <gtest/gtest.h>

#include "mri/tracking/collect.hpp"
#include "mri/volume/regions.hpp"
#include "support/backends.hpp"
#include "support/synthetic.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {
namespace {

class TinyTracing : public testing::BackendTest {
 protected:
  /// `trace` runs one job where it is told.
  static void expect_the_reference(const std::function<void(const Execution&, const FibreSink&)>& trace) {
    std::vector<testing::Fibre> found;
    std::vector<testing::Fibre> expected;
    trace(execution(), testing::collect_into(found));
    trace({.device = "reference"}, testing::collect_into(expected));
    ASSERT_GE(expected.size(), 3);
    ASSERT_EQ(found.size(), expected.size());
    const auto near = [](const Point& a, const Point& b) { return testing::distance(a, to_vec3(b)) < 1e-4; };
    for (std::size_t i = 0; i < found.size(); ++i)
      EXPECT_TRUE(std::ranges::equal(found[i], expected[i], near)) << i;
  }

  const Grid grid = testing::centred_grid({4, 3, 2}, testing::awkward_axes());
};

TEST_P(TinyTracing, TracksFromEachKindOfSeedThroughEachKindOfRegion) {
  const Image tensors =
      testing::image_of<6>(grid, [](const Vec3& p) { return testing::tensor_along({4, p[0], 1}); });
  const auto mask = std::make_shared<const Mask>(rasterised(Sphere{{}, 3.2}, grid));
  for (const Region& seeds : {Region(mask), Region(Sphere{{}, 3})}) {
    expect_the_reference([&](const Execution& where, const FibreSink& sink) {
      const TrackOptions options{.seed_region = seeds,
                                 .seeds = 10,
                                 .include = {Plane{0, 0}, mask},
                                 .exclude = {Sphere{{0, 2, 1}, 1}, Box{{-9, -9, -9}, {9, 9, -2}}},
                                 .step_mm = 1,
                                 .min_length_mm = 2,
                                 .max_length_mm = 4};
      Tracker(tensors, mask, where).track(options, sink, where);
    });
  }
}

TEST_P(TinyTracing, FlowsToEveryCornerOfTheField) {
  const Image field = testing::image_of<3>(grid, [](const Vec3& p) { return p; });
  std::vector<Point> seeds{{99, 0, 0}};
  for (const std::size_t voxel : {0, 3, 20, 23}) {
    seeds.push_back(to_point(0.8 * (grid.voxel_to_world * voxel_coordinates(grid, voxel))));
  }
  expect_the_reference([&](const Execution& where, const FibreSink& sink) {
    Flow(field, where).trace(seeds, {Integrator::rk2, 0.2, 3, true}, sink, where);
  });
}

TRACTA_TEST_ON_EVERY_BACKEND(TinyTracing);

}  // namespace
}  // namespace tracta::mri
