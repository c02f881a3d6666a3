// A straight tube of tensors along y, beside a twin, and an atlas that has both.
#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>

#include "mri/bundles/atlas_fit.hpp"
#include "mri/bundles/measure.hpp"
#include "mri/bundles/steering.hpp"
#include "mri/tracts/batch_source.hpp"
#include "support/instruction_sets.hpp"
#include "support/synthetic.hpp"

namespace tracta::mri {
namespace {

using testing::image_of;

constexpr double kTubeHalfLength = 40;
constexpr Vec3 kAlongTube{0, 1, 0};

bool is_in_tube(const Vec3& point, double x = 0) {
  return std::hypot(point[0] - x, point[2]) < 6 && std::abs(point[1]) < kTubeHalfLength;
}

/// Every second fibre runs backwards.
FibreBatch tube_fibres(float x) {
  FibreBatch fibres;
  for (const float across : {-2.0F, 0.0F, 2.0F}) {
    for (const float z : {-2.0F, 0.0F, 2.0F}) {
      const float end = fibres.size() % 2 == 0 ? 39 : -39;
      append_fibre(fibres, std::array<Point, 2>{{{x + across, -end, z}, {x + across, end, z}}});
    }
  }
  return fibres;
}

struct Scene {
  /// `direction_at` gives a zero vector for isotropy.
  explicit Scene(const std::function<Vec3(const Vec3&)>& direction_at)
      : tensor(
            image_of<6>(grid, [&](const Vec3& point) { return testing::tensor_along(direction_at(point)); })),
        v1(image_of<3>(grid, direction_at)) {}

  void drop_from_brain(const std::function<bool(const Vec3&)>& is_dropped) {
    for (std::size_t voxel = 0; voxel < brain.inside.size(); ++voxel)
      brain.inside[voxel] = is_dropped(grid.voxel_to_world * voxel_coordinates(grid, voxel)) ? 0 : 1;
  }

  Bundle find(std::size_t index, const Host& host) const {
    const PlacedAtlas placed(atlas, transform, brain, host);
    const BundleSearch search(placed, tensor, {.seeds = 40}, host);
    return find_bundle({"tube", {index}}, placed, &search, std::array{MapSampler(ramp)}, host);
  }

  AtlasFit judge() const {
    const Host host = testing::reference_host();
    return judge_atlas_fit(PlacedAtlas(atlas, transform, brain, host), ramp, v1);
  }

  Grid grid = testing::centred_grid({16, 36, 8}, {{{-2.5, 0, 0}, {0, 2.5, 0}, {0, 0, 2.5}}});
  Image tensor, v1;
  /// It stands for FA, and tells each point's y.
  Image ramp = image_of<1>(grid, [](const Vec3& point) { return std::array{0.5 + point[1] / 100}; });
  Mask brain{grid, std::vector<std::uint8_t>(grid.voxel_count(), 1)};
  Atlas atlas{ramp, {{"tube", tube_fibres(0)}, {"twin", tube_fibres(12)}}};
  Transform transform{grid, grid};
};

Vec3 along_first_tube(const Vec3& point) { return is_in_tube(point) ? kAlongTube : Vec3{}; }

TEST(Bundles, ATubeHasItsLengthAndAProfileFromBackToFront) {
  const Scene scene(along_first_tube);
  testing::on_each_host([&](const Host& host) {
    const Bundle bundle = scene.find(0, host);
    ASSERT_EQ(bundle.status, BundleStatus::found);
    EXPECT_EQ(bundle.fibres.size(), 40);
    EXPECT_FALSE(bundle.is_cut_short());
    EXPECT_NEAR(bundle.mean_length_mm, 2 * kTubeHalfLength, 2.5);
    EXPECT_NEAR(bundle.means[0], 0.5, 0.005);
    EXPECT_NEAR(bundle.atlas_fa, 0.5, 1e-5);
    EXPECT_EQ(bundle.starts_at, "posterior");
    for (const std::size_t node : {0, 30, 99}) {
      EXPECT_NEAR(bundle.profiles[0][node].mean(), 0.1 + 0.8 * node / 99, 0.015);
      EXPECT_LT(bundle.profiles[0][node].sd(), 0.01);
    }
  });
}

TEST(Bundles, TheAtlasMakesNoFibreOfIsotropyOrOfFibresThatCross) {
  const Host host = testing::reference_host();
  EXPECT_EQ(Scene(along_first_tube).find(1, host).status, BundleStatus::missing);
  const Scene across(
      [](const Vec3& point) { return std::abs(point[1]) < 8 ? Vec3{0, 0.2, 1} : along_first_tube(point); });
  EXPECT_EQ(across.find(0, host).status, BundleStatus::missing);
}

TEST(Bundles, ANeighbourDoesNotStandInForABundleThatIsGone) {
  // Seeds of both bundles fall in this tube, which is 1 to 3 mm from the nearer.
  Scene scene([](const Vec3& point) { return is_in_tube(point, 8) ? kAlongTube : Vec3{}; });
  const Host host = testing::reference_host();
  FibreBatch leaning;
  for (const float z : {-1.0F, 0.0F, 1.0F})
    append_fibre(leaning, std::array<Point, 2>{{{0, -39, z}, {10, 39, z}}});
  scene.atlas.bundles = {{"leaning", leaning}};
  EXPECT_EQ(scene.find(0, host).status, BundleStatus::found);
  scene.atlas.bundles.push_back({"nearer", tube_fibres(6)});
  EXPECT_EQ(scene.find(0, host).status, BundleStatus::missing);
}

TEST(Bundles, ACutEndLeavesTheNodesInTheirPlacesButAHoleLeavesNothing) {
  Scene scene(along_first_tube);
  const Host host = testing::reference_host();
  scene.drop_from_brain([](const Vec3& point) { return point[1] < -20; });
  const Bundle cut = scene.find(0, host);
  ASSERT_TRUE(cut.is_cut_short());
  EXPECT_EQ(cut.profiles[0][20].count, 0);
  for (const std::size_t node : {28, 60, 99})
    EXPECT_NEAR(cut.profiles[0][node].mean(), 0.1 + 0.8 * node / 99, 0.02);

  scene.drop_from_brain([](const Vec3& point) { return point[1] < -20 && point[1] > -25; });
  EXPECT_EQ(scene.find(0, host).status, BundleStatus::missing);
  scene.drop_from_brain([](const Vec3& point) { return point[1] < 0; });
  const Bundle half = scene.find(0, host);
  EXPECT_EQ(half.status, BundleStatus::missing);
  EXPECT_NEAR(half.atlas_fa, 0.7, 0.01);
}

TEST(AtlasFit, GivesTheAngleAndTellsItsCause) {
  const auto fit_at = [](double degrees) {
    const Vec3 direction = testing::rotation({1, 0, 0}, degrees * std::numbers::pi / 180) * kAlongTube;
    return Scene([&](const Vec3&) { return direction; }).judge();
  };
  EXPECT_NEAR(fit_at(12).angle_deg.value(), 12, 1e-3);
  EXPECT_EQ(fit_at(31).verdict, AtlasVerdict::fits);
  EXPECT_EQ(fit_at(45).verdict, AtlasVerdict::no_match);
  EXPECT_EQ(fit_at(85).verdict, AtlasVerdict::wrong_gradients);

  Scene scene(along_first_tube);
  scene.transform.to_fixed.affine.linear = {{{0.4, 0, 0}, {0, 0.4, 0}, {0, 0, 0.4}}};
  EXPECT_EQ(scene.judge().verdict, AtlasVerdict::wrong_size);
  scene.transform.to_fixed.affine = {.offset = {1e30, 0, 0}};
  EXPECT_FALSE(scene.judge().angle_deg);
  EXPECT_FALSE(scene.judge().is_registered());
}

TEST(Steering, KeepsFaAndTurnsATensorOnlyWithinItsFlatness) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  for (int round = 0; round < 200; ++round) {
    const Mat3 axes = testing::rotation({normal(random), normal(random), normal(random)}, 3 * normal(random));
    const Vec3 guide = normalised({normal(random), normal(random), normal(random)});
    const auto after = [&](const Vec3& values, const Vec3& along) {
      return eigen_system(steered(testing::tensor_of(values, axes), dyad_of(along)));
    };
    const Vec3 values{1.2, 0.9, 0.4};
    EXPECT_NEAR(fractional_anisotropy(after(values, guide).values), fractional_anisotropy(values), 1e-9);
    EXPECT_NEAR(dot(after(values, guide).vectors[0], column(axes, 2)), 0, 1e-6);
    EXPECT_NEAR(std::abs(dot(after(values, column(axes, 1)).vectors[0], column(axes, 1))), 1, 1e-9);
    EXPECT_NEAR(std::abs(dot(after({1.7, 0.3, 0.3}, guide).vectors[0], column(axes, 0))), 1, 1e-9);
    EXPECT_NEAR(fractional_anisotropy(after({0.8, 0.8, 0.8}, guide).values), 0, 1e-9);
  }
}

}  // namespace
}  // namespace tracta::mri
