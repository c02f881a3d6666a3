#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>
#include <random>

#include "mri/tracking/collect.hpp"
#include "mri/volume/regions.hpp"
#include "support/backends.hpp"
#include "support/synthetic.hpp"
#include "tracta/error.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {
namespace {

using testing::centred_grid;
using testing::distance;
using testing::Fibre;
using testing::image_of;
using testing::tensor_along;

Image field_along(const Grid& grid, const std::function<Vec3(const Vec3&)>& direction) {
  return image_of<6>(grid, [&](const Vec3& p) { return tensor_along(direction(p)); });
}

/// Along x, from −20.5 to 20.5.
Image straight_field() {
  return field_along(centred_grid({41, 9, 9}), [](const Vec3&) { return Vec3{1, 0, 0}; });
}

/// Smooth bends, with noise that ends fibres for every reason.
Image rough_field() {
  std::mt19937 random(3);
  std::normal_distribution<double> noise(0, 0.35);
  return field_along(centred_grid({16, 12, 10}, testing::awkward_axes()), [&](const Vec3& p) {
    return Vec3{std::cos(p[1] / 5) + noise(random), std::sin(p[0] / 6) + noise(random), 0.4 + noise(random)};
  });
}

class Tracking : public testing::BackendTest {
 protected:
  std::vector<Fibre> track(const Image& tensors, const TrackOptions& options,
                           std::shared_ptr<const Mask> mask = nullptr, const Execution& where = execution()) {
    std::vector<Fibre> fibres;
    summary = Tracker(tensors, std::move(mask), where).track(options, testing::collect_into(fibres), where);
    return fibres;
  }

  /// With one step each way, a fibre's middle point is its seed.
  std::vector<Vec3> seeds_in(const std::optional<Region>& region,
                             std::shared_ptr<const Mask> mask = nullptr) {
    std::vector<Vec3> seeds;
    const TrackOptions options{.seed_region = region,
                               .seeds = 2000,
                               .integrator = Integrator::euler,
                               .step_mm = 0.01,
                               .min_length_mm = 0.02,
                               .max_length_mm = 0.02};
    for (const Fibre& fibre : track(straight_field(), options, std::move(mask)))
      seeds.push_back(to_vec3(fibre[1]));
    return seeds;
  }

  TrackSummary summary;
};

template <class Predicate>
double share_of(const std::vector<Vec3>& seeds, Predicate predicate) {
  return static_cast<double>(std::ranges::count_if(seeds, predicate)) / static_cast<double>(seeds.size());
}

TEST_P(Tracking, StaysOnACircleOfTensors) {
  const Image circle =
      field_along(centred_grid({51, 51, 3}), [](const Vec3& p) { return Vec3{-p[1], p[0], 0}; });
  const auto drift = [&](Integrator integrator) {
    const Fibre fibre =
        track(circle,
              {.seed_points = {{20, 0, 0}}, .integrator = integrator, .step_mm = 2, .max_length_mm = 400})
            .front();
    double worst = 0;
    for (const Point& point : fibre) worst = std::max(worst, std::abs(distance(point, {}) - 20));
    EXPECT_TRUE(integrator == Integrator::euler || fibre.size() == 201);
    return worst;
  };
  EXPECT_LT(drift(Integrator::rk4), 0.02);
  EXPECT_LT(drift(Integrator::rk2), 0.05);
  EXPECT_GT(drift(Integrator::euler), 3);
}

TEST_P(Tracking, FollowsWorldDirectionsOnAnObliqueGrid) {
  const Vec3 axis = normalised({1, 2, 3});
  const Image field =
      field_along(centred_grid({12, 12, 12}, testing::awkward_axes()), [&](const Vec3&) { return axis; });
  const Fibre fibre = track(field, {.seed_points = {{0, 0, 0}}, .max_length_mm = 15}).front();
  EXPECT_DOUBLE_EQ(summary.step, 0.75);
  ASSERT_EQ(fibre.size(), 21);
  for (std::size_t i = 0; i < fibre.size(); ++i)
    EXPECT_LT(distance(fibre[i], (0.75 * (static_cast<double>(i) - 10)) * axis), 1e-4);
}

TEST_P(Tracking, ObeysTheLengthLimits) {
  const auto ends = [&](float seed, double min_length, double max_length) {
    const auto fibres = track(straight_field(), {.seed_points = {{seed, 0, 0}},
                                                 .step_mm = 1,
                                                 .min_length_mm = min_length,
                                                 .max_length_mm = max_length});
    return fibres.empty() ? std::pair{0L, 0L}
                          : std::pair{std::lround(fibres[0].front().x), std::lround(fibres[0].back().x)};
  };
  EXPECT_EQ(ends(3, 40, 300), std::pair(-20L, 20L));
  EXPECT_EQ(ends(3, 40.5, 300), std::pair(0L, 0L));
  EXPECT_EQ(ends(3, 0, 11.9), std::pair(-2L, 9L));
  EXPECT_EQ(ends(18, 0, 10), std::pair(10L, 20L));
  EXPECT_EQ(ends(-18, 0, 10), std::pair(-20L, -10L));
}

TEST_P(Tracking, StopsAtLowFaAtTheMaskAndAtACrossing) {
  const Grid grid = centred_grid({41, 5, 5});
  const auto last_x = [&](const Vec3& beyond, const TrackOptions& options,
                          std::shared_ptr<const Mask> mask = nullptr) {
    const Image field = field_along(grid, [&](const Vec3& p) { return p[0] <= 10 ? Vec3{1, 0, 0} : beyond; });
    return track(field, options, std::move(mask)).at(0).back().x;
  };
  // Halfway to an isotropic voxel the eigenvalues are 1, 0.3 and 0.3, and FA is 0.644.
  EXPECT_NEAR(last_x({}, {.seed_points = {{0, 0, 0}}, .step_mm = 0.25, .fa_stop = 0.64}), 10.5, 1e-4);
  EXPECT_NEAR(last_x({}, {.seed_points = {{0, 0, 0}}, .step_mm = 0.25, .fa_stop = 0.65}), 10.25, 1e-4);
  EXPECT_NEAR(last_x({NAN, 0, 0}, {.seed_points = {{0.1F, 0, 0}}, .step_mm = 0.5}), 10.6, 1e-4);
  EXPECT_NEAR(last_x({0, 1, 0}, {.seed_points = {{0, 0, 0}}, .integrator = Integrator::euler, .step_mm = 1}),
              11, 1e-4);
  const Grid fine{{100, 3, 3}, {{{{-0.25, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {12, -1, -1}}};
  const auto mask = std::make_shared<Mask>(rasterised(Box{{-20, -9, -9}, {6.3, 9, 9}}, fine));
  EXPECT_NEAR(last_x({1, 0, 0}, {.seed_points = {{0, 0, 0}}, .step_mm = 0.1}, mask), 6.3, 1e-4);
}

TEST_P(Tracking, KeepsEveryStepAndTurnWithinItsLimit) {
  for (const Integrator integrator : {Integrator::euler, Integrator::rk2, Integrator::rk4}) {
    double sharpest = 0;
    for (const Fibre& fibre : track(rough_field(), {.seeds = 200,
                                                    .integrator = integrator,
                                                    .step_mm = 1,
                                                    .max_angle_deg = 20,
                                                    .min_length_mm = 2})) {
      for (std::size_t i = 2; i < fibre.size(); ++i) {
        const Vec3 step = to_vec3(fibre[i]) - to_vec3(fibre[i - 1]);
        ASSERT_NEAR(norm(step), 1, 1e-5);
        const double cosine =
            dot(normalised(step), normalised(to_vec3(fibre[i - 1]) - to_vec3(fibre[i - 2])));
        sharpest = std::max(sharpest, std::acos(std::min(cosine, 1.0)) * 180 / std::numbers::pi);
      }
    }
    EXPECT_LE(sharpest, 20);
    EXPECT_GT(sharpest, 19);
  }
}

TEST_P(Tracking, AgreesWithTheReference) {
  for (const Integrator integrator : {Integrator::euler, Integrator::rk2, Integrator::rk4}) {
    const TrackOptions options{.seeds = 100, .integrator = integrator, .fa_stop = 0.6, .min_length_mm = 5};
    const std::vector<Fibre> fibres = track(rough_field(), options);
    const std::vector<Fibre> expected = track(rough_field(), options, nullptr, {.device = "reference"});
    ASSERT_EQ(fibres.size(), expected.size());
    ASSERT_GT(fibres.size(), 50);
    std::size_t same = 0;
    for (std::size_t i = 0; i < fibres.size(); ++i) {
      same += std::ranges::equal(fibres[i], expected[i], [](const Point& a, const Point& b) {
        return distance(a, to_vec3(b)) < 1e-3;
      });
    }
    EXPECT_GE(same + 2, fibres.size());
  }
}

TEST_P(Tracking, GivesTheSameFibresHoweverTheWorkIsCut) {
  TrackOptions options{.seeds = 700, .integrator = Integrator::euler, .step_mm = 2};
  const std::vector<Fibre> whole = track(rough_field(), options);
  EXPECT_TRUE(whole == track(rough_field(), options, nullptr, execution(3)));

  options.seeds = 0;
  options.select = 200;
  const std::vector<Fibre> selected = track(rough_field(), options, nullptr, execution(2));
  ASSERT_GT(whole.size(), 200);
  EXPECT_TRUE(selected == std::vector(whole.begin(), whole.begin() + 200));
  options.seeds = summary.seeds - 1;
  EXPECT_EQ(track(rough_field(), options).size(), 199);

  options.rng_seed = 1;
  EXPECT_FALSE(track(rough_field(), options).front() == whole.front());
}

TEST_P(Tracking, KeepsTheFibresThatTouchEveryIncludeAndNoExclude) {
  const Image field = straight_field();
  TrackOptions options{.step_mm = 1, .max_length_mm = 20};
  for (int y = -4; y <= 4; ++y)
    options.seed_points.push_back({static_cast<float>(y), static_cast<float>(y), 0});
  const auto kept = [&](std::vector<Region> include, std::vector<Region> exclude) {
    options.include = std::move(include);
    options.exclude = std::move(exclude);
    std::vector<long> rows;
    for (const Fibre& fibre : track(field, options)) rows.push_back(std::lround(fibre[0].y));
    return rows;
  };
  const auto mask = std::make_shared<const Mask>(rasterised(Box{{-2, -0.1, -1}, {2, 2.1, 1}}, field.grid));
  EXPECT_EQ(kept({Sphere{{0, -2, 0}, 1.2}}, {}), (std::vector{-3L, -2L, -1L}));
  EXPECT_EQ(kept({Plane{0, 11.5}}, {}), (std::vector{2L, 3L, 4L}));
  EXPECT_EQ(kept({Plane{0, 10.5}, mask}, {}), (std::vector{1L, 2L}));
  EXPECT_EQ(kept({}, {mask, Plane{0, -12.5}, Box{{13.5, -9, -9}, {30, 9, 9}}}), (std::vector{-2L, -1L, 3L}));
}

TEST_P(Tracking, SeedsUniformlyInEveryKindOfRegion) {
  const std::vector<Vec3> ball = seeds_in(Sphere{{-5, 1, 0}, 3});
  ASSERT_EQ(ball.size(), 2000);
  EXPECT_EQ(share_of(ball, [](const Vec3& p) { return norm(p - Vec3{-5, 1, 0}) <= 3.00001; }), 1);
  EXPECT_NEAR(share_of(ball, [](const Vec3& p) { return norm(p - Vec3{-5, 1, 0}) < 2.4; }), 0.512, 0.04);

  const std::vector<Vec3> box = seeds_in(Box{{-8, 0, 1}, {0, 4, 2}});
  EXPECT_EQ(
      share_of(box,
               [](const Vec3& p) { return p[0] >= -8 && p[0] <= 0 && p[1] >= 0 && p[2] >= 1 && p[2] <= 2; }),
      1);
  EXPECT_NEAR(share_of(box, [](const Vec3& p) { return p[0] < -4 && p[1] > 2; }), 0.25, 0.04);

  const std::vector<Vec3> plane = seeds_in(Plane{0, -3});
  EXPECT_EQ(share_of(plane, [](const Vec3& p) { return p[0] == -3; }), 1);
  EXPECT_NEAR(share_of(plane, [](const Vec3& p) { return p[1] > 1.5; }), 1.0 / 3, 0.04);

  const auto two_voxels =
      std::make_shared<const Mask>(Mask{{{3, 1, 1}, {{{{4, 0, 0}, {0, 4, 0}, {0, 0, 4}}}}}, {1, 0, 1}});
  for (const std::vector<Vec3>& seeds : {seeds_in(two_voxels), seeds_in(std::nullopt, two_voxels)}) {
    EXPECT_EQ(share_of(seeds, [](const Vec3& p) { return std::abs(std::abs(p[0] - 4) - 4) <= 2; }), 1);
    EXPECT_NEAR(share_of(seeds, [](const Vec3& p) { return p[0] > 9; }), 0.125, 0.03);
  }
  EXPECT_NEAR(share_of(seeds_in(std::nullopt), [](const Vec3& p) { return p[0] > 10.25; }), 0.25, 0.04);
}

TEST_P(Tracking, RefusesWhatCannotBeTracked) {
  const Image field = straight_field();
  const auto empty =
      std::make_shared<const Mask>(Mask{field.grid, std::vector<std::uint8_t>(field.grid.voxel_count())});
  EXPECT_THROW(track(field, {.seed_region = empty}), Error);
  EXPECT_THROW(track(field, {.step_mm = -1}), UsageError);
  EXPECT_THROW(track(field, {.step_mm = 1e-9}), UsageError);
  EXPECT_THROW(track(FloatImage(field.grid, 5).image, {}), UsageError);
  const std::atomic<bool> cancelled = true;
  Execution stopped = execution();
  stopped.cancel = &cancelled;
  EXPECT_THROW(track(field, {}, nullptr, stopped), Cancelled);
}

TRACTA_TEST_ON_EVERY_BACKEND(Tracking);

}  // namespace
}  // namespace tracta::mri
