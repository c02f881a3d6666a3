#include "mri/tracking/gradient_check.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "mri/tracking/fibre_survival.hpp"
#include "support/synthetic.hpp"

namespace tracta::mri {
namespace {

using testing::centred_grid;
using testing::image_of;
using testing::tensor_along;

/// Of the fibre at a place, or zero where the tissue is isotropic.
using Directions = std::function<Vec3(const Vec3&)>;

/// As fitted with a table that `fault` has turned.
Image fitted(const Grid& grid, const Directions& directions, const Mat3& fault = kIdentity) {
  return image_of<6>(grid, [&](const Vec3& p) { return tensor_along(fault * directions(p)); });
}

Vec3 random_vector(std::mt19937& random) {
  std::normal_distribution<double> normal;
  return {normal(random), normal(random), normal(random)};
}

/// Thin straight bundles that run every way. With `mirrored`, those below z = 0 are the mirror images of
/// those above but keep their directions, so that each half supports another table.
Directions tangle(bool mirrored = false) {
  std::mt19937 random(1);
  std::vector<std::array<Vec3, 2>> lines(60);
  for (auto& line : lines) line = {9.0 * random_vector(random), normalised(random_vector(random))};
  return [=](Vec3 p) {
    const double sign = mirrored && p[2] < 0 ? -1 : 1;
    p[2] *= sign;
    for (const auto& [point, direction] : lines) {
      if (norm(cross(p - point, direction)) < 1.5) return direction;
    }
    return Vec3{};
  };
}

TEST(FibreSurvival, HalvesThatLeaveEarlyDoNotShortenTheMean) {
  constexpr double kGoesOn = 0.9;
  std::mt19937 random(1);
  std::vector<HalfFate> fates(40'000);
  for (HalfFate& fate : fates) {
    const int life = std::geometric_distribution<int>(1 - kGoesOn)(random);
    const int sight = std::uniform_int_distribution<int>(0, 12)(random);
    fate = {static_cast<std::uint8_t>(std::min(life, sight)), life < sight};
  }
  EXPECT_NEAR(mean_steps(fates), kGoesOn * (1 - std::pow(kGoesOn, kSurvivalSteps)) / (1 - kGoesOn), 0.25);
}

TEST(FibreSurvival, TheJackknifeOfAMeanIsItsStandardError) {
  // The values 1, 2, 3 and 6, with each left out in turn.
  const std::vector<double> means{11 / 3.0, 10 / 3.0, 9 / 3.0, 6 / 3.0};
  const std::vector<double> zeros(4);
  EXPECT_NEAR(jackknife_error(means, zeros, 4), std::sqrt(14.0 / 3 / 4), 1e-12);
  EXPECT_EQ(jackknife_error(means, zeros, 5), INFINITY);
}

TEST(GradientCheck, UndoesAFaultInAnyFrameAtEitherDepthOnAnyThreads) {
  const Mat3 frame = testing::rotation({1, 2, 3}, 0.6);
  const Mat3 fault = frame * Mat3{{{0, 1, 0}, {0, 0, -1}, {1, 0, 0}}} * transposed(frame);
  const Image tensor = fitted(centred_grid({30, 30, 30}, frame), tangle(), fault);
  const GradientCheck check = check_gradients(tensor, frame, {.threads = 1});
  ASSERT_EQ(check.verdict, GradientVerdict::wrong);
  EXPECT_TRUE(check.given_is_beaten);
  const Vec3 direction = normalised({1, 2, 4});
  const Gradient mended = with_variant({{fault * direction, 1000}}, check.ranking[check.chosen])[0];
  EXPECT_NEAR(std::abs(dot(mended.direction, direction)), 1, 1e-9);

  const GradientCheck again = check_gradients(tensor, frame, {.threads = 3}, CheckDepth::full);
  EXPECT_EQ(again.verdict, check.verdict);
  EXPECT_EQ(again.lead, check.lead);
}

TEST(GradientCheck, StopsEarlyForARightTable) {
  const Image tensor = fitted(centred_grid({30, 30, 30}), tangle());
  const GradientCheck quick = check_gradients(tensor, kIdentity, {});
  const GradientCheck full = check_gradients(tensor, kIdentity, {}, CheckDepth::full);
  EXPECT_EQ(quick.verdict, GradientVerdict::right);
  EXPECT_EQ(full.verdict, GradientVerdict::right);
  EXPECT_LE(4 * quick.seeds, full.seeds);
}

TEST(GradientCheck, ChoosesNeitherOfTwoTablesThatTie) {
  const Mat3 swap{{{0, 1, 0}, {1, 0, 0}, {0, 0, 1}}};
  const GradientCheck check =
      check_gradients(fitted(centred_grid({36, 36, 36}), tangle(true), swap), kIdentity, {});
  EXPECT_EQ(check.verdict, GradientVerdict::unclear);
  EXPECT_TRUE(check.given_is_beaten);
  EXPECT_EQ(check.chosen, check.given);
}

TEST(GradientCheck, AShapeThatFavoursAWrongTableDoesNotBeatTheRightOne) {
  std::mt19937 random(2);
  const std::vector<Directions> phantoms{
      [](const Vec3& p) { return Vec3{0, 0, std::abs(p[2]) < 2 ? 1.0 : 0.0}; },                 // a sheet
      [](const Vec3& p) { return Vec3{-p[1], p[0], 0}; },                                       // circles
      [](const Vec3& p) { return Vec3{-p[1], p[0], 5}; },                                       // helices
      [](const Vec3& p) { return std::hypot(p[0], p[1]) < 9 ? Vec3{p[0], p[1], 0} : Vec3{}; },  // spokes
      [](const Vec3& p) { return norm(p) > 5 && norm(p) < 10 ? p : Vec3{}; },                   // a cortex
      [&](const Vec3&) { return random_vector(random); },
      [](const Vec3&) { return Vec3{}; }};
  const std::array grids{centred_grid({24, 24, 24}), centred_grid({24, 3, 24}), centred_grid({24, 24, 1}),
                         centred_grid({16, 12, 10}, testing::awkward_axes())};
  for (std::size_t phantom = 0; phantom < phantoms.size(); ++phantom) {
    for (const Grid& grid : grids) {
      const GradientCheck check = check_gradients(fitted(grid, phantoms[phantom]), kIdentity, {});
      EXPECT_FALSE(check.given_is_beaten) << phantom;
      EXPECT_EQ(check.ranking[check.chosen].axes, "x y z") << phantom;
    }
  }
}

}  // namespace
}  // namespace tracta::mri
