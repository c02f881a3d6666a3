#include <gtest/gtest.h>

#include <numbers>

#include "mri/tracking/collect.hpp"
#include "support/backends.hpp"
#include "support/synthetic.hpp"
#include "tracta/tracking.hpp"

namespace tracta::mri {
namespace {

using testing::centred_grid;
using testing::distance;
using testing::Fibre;
using testing::image_of;

class FlowLines : public testing::BackendTest {
 protected:
  static std::vector<Fibre> trace(const Image& field, const std::vector<Point>& seeds,
                                  const FlowOptions& options, unsigned threads = 1) {
    std::vector<Fibre> lines;
    Flow(field, execution(threads)).trace(seeds, options, testing::collect_into(lines), execution(threads));
    return lines;
  }

  /// Checks that each halving of the step divides the error at `time` by 2, 4 and 16.
  static void expect_orders(const Image& field, const Point& seed, double time, std::uint32_t steps,
                            const Vec3& end) {
    for (const auto& [integrator, ratio] :
         {std::pair{Integrator::euler, 2.0}, {Integrator::rk2, 4.0}, {Integrator::rk4, 16.0}}) {
      // Lower orders need shorter steps to reach their limit, and RK4 longer ones to stay above rounding.
      const std::uint32_t count = integrator == Integrator::rk4 ? steps : 8 * steps;
      const auto error = [&, integrator = integrator](std::uint32_t n) {
        const Fibre line = trace(field, {seed}, {integrator, time / n, n}).front();
        EXPECT_EQ(line.size(), n + 1);
        return distance(line.back(), end);
      };
      EXPECT_NEAR(error(count) / error(2 * count), ratio, 0.06 * ratio);
    }
  }
};

TEST_P(FlowLines, ConvergeAtTheirOrderOnARotation) {
  // Trilinear sampling of a linear field is exact, so all the error is the integrator's.
  const Image field = image_of<3>(centred_grid({24, 20, 16}, testing::awkward_axes()),
                                  [](const Vec3& p) { return Vec3{-p[1], p[0], 0}; });
  expect_orders(field, {10, 0, 1}, 4, 10, {10 * std::cos(4), 10 * std::sin(4), 1});
}

TEST_P(FlowLines, FollowEachOfTwoCrossingHelices) {
  // Two tubes wind in opposite senses, the first with priority, and cross half a turn up.
  constexpr double kRise = 6;
  const auto helix = [](double sense, double t) {
    return Vec3{8 * sense * std::cos(t), 8 * std::sin(t), -13 + kRise * t};
  };
  const Image field = image_of<3>(centred_grid({32, 32, 32}), [&](const Vec3& p) {
    for (const double sense : {1.0, -1.0}) {
      if (norm(p - helix(sense, (p[2] + 13) / kRise)) < 5) return Vec3{-sense * p[1], sense * p[0], kRise};
    }
    return Vec3{};
  });
  expect_orders(field, to_point(helix(1, 0)), 4, 12, helix(1, 4));
  const Fibre second = trace(field, {to_point(helix(-1, 0))}, {Integrator::rk4, 0.05, 12}).front();
  EXPECT_LT(distance(second.back(), helix(-1, 0.6)), 1e-4);
}

TEST_P(FlowLines, FollowStraightStretchesWhoseDirectionAlternates) {
  // dy/dx is 1 for 16 voxels and −1 for the next 16, with the turn spread over one voxel.
  const Image field = image_of<3>({{512, 24, 3}, {kIdentity, {0, 60, 63}}}, [](const Vec3& p) {
    return Vec3{1, static_cast<int>(p[0]) / 16 % 2 == 0 ? 1.0 : -1.0, 0};
  });
  for (const Integrator integrator : {Integrator::rk2, Integrator::rk4}) {
    const Fibre line = trace(field, {{0, 64, 64}}, {integrator, 0.2, 3000}).front();
    ASSERT_EQ(line.size(), 2558);  // x = 511.4 is the last step inside.
    for (std::size_t step = 0; step <= 2555; step += 5) {
      const double x = 0.2 * static_cast<double>(step);
      const double phase = std::fmod(x, 32);
      ASSERT_LT(distance(line[step], {x, 64 + (phase <= 15 ? phase : 31 - phase), 64}), 1e-3) << x;
    }
  }
}

TEST_P(FlowLines, EndAtTheBorderAndAtAZeroVector) {
  const Image field = image_of<3>({{10, 1, 2}, {}}, [](const Vec3& p) {
    return Vec3{p[0] < 7 ? 1.0 : p[0] < 8 ? NAN : 0.0, 0, 0};
  });
  const std::vector<Fibre> lines =
      trace(field, {{2, 0.4F, 1.4F}, {8, 0, 0}, {50, 0, 0}}, {Integrator::euler, 1, 20, true});
  ASSERT_EQ(lines.size(), 3);
  ASSERT_EQ(lines[0].size(), 8);
  for (std::size_t i = 0; i < 8; ++i) EXPECT_EQ(lines[0][i], (Point{static_cast<float>(i), 0.4F, 1.4F}));
  EXPECT_EQ(lines[1], (Fibre{{8, 0, 0}}));
  EXPECT_EQ(lines[2], (Fibre{{50, 0, 0}}));
}

TEST_P(FlowLines, PutBackwardStepsBeforeEachSeedOnAnyNumberOfThreads) {
  const Image field =
      image_of<3>(centred_grid({30, 30, 4}), [](const Vec3& p) { return Vec3{-p[1], p[0], 0}; });
  std::vector<Point> seeds(300);
  for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i] = {1 + 0.04F * static_cast<float>(i), 0, 0};
  const FlowOptions options{Integrator::rk4, 0.1, 5, true};
  const std::vector<Fibre> lines = trace(field, seeds, options);
  ASSERT_EQ(lines.size(), seeds.size());
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    ASSERT_EQ(lines[i].size(), 11);
    ASSERT_EQ(lines[i][5], seeds[i]);
    ASSERT_LT(distance(lines[i][0], seeds[i].x * Vec3{std::cos(0.5), -std::sin(0.5), 0}), 1e-4);
  }
  EXPECT_TRUE(lines == trace(field, seeds, options, 3));
}

TRACTA_TEST_ON_EVERY_BACKEND(FlowLines);

}  // namespace
}  // namespace tracta::mri
