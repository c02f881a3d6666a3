#include "mri/dti/volume_residuals.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>

#include "base/math/algebra.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

/// Ten slices of one oblique tensor, with S0 = 1000 and Gaussian noise.
struct NoisyScan {
  NoisyScan(const std::vector<std::pair<double, int>>& shells, float noise) {
    for (const auto& [b, count] : shells) {
      for (int index = 0; index < count; ++index) {
        const double z = (index + 0.5) / count, ring = std::sqrt(1 - z * z),
                     turn = 2 * std::numbers::pi * std::numbers::phi * index;
        dwi.gradients.push_back({b > 0 ? Vec3{ring * std::cos(turn), ring * std::sin(turn), z} : Vec3{}, b});
      }
    }
    const FloatImage image(mask.grid, dwi.gradients.size());
    dwi.image = image.image;
    values = image.values;
    std::mt19937 random(3);
    std::normal_distribution<float> normal;
    for (std::size_t volume = 0; volume < dwi.gradients.size(); ++volume) {
      const auto& [direction, b] = std::pair(dwi.gradients[volume].direction, dwi.gradients[volume].b);
      const double along = dot(direction, normalised({1, 2, 3}));
      const auto signal = static_cast<float>(1000 * std::exp(-b * (0.5e-3 + 0.5e-3 * along * along)));
      for (float& value : image.volume(volume)) value = signal + noise * normal(random);
    }
  }

  void scale(std::size_t volume, float factor, std::size_t first_slice = 0, std::size_t slices = 10) const {
    for (float& value : values.subspan(volume * 1000 + first_slice * 100, slices * 100)) value *= factor;
  }

  std::vector<std::size_t> outliers() {
    residuals = volume_residuals(dwi, mask, {});
    return outliers_of(residuals);
  }

  Mask mask{{.size = {10, 10, 10}}, std::vector<std::uint8_t>(1000, 1)};
  Dwi dwi;
  std::span<float> values;
  ScanResiduals residuals;
};

using Volumes = std::vector<std::size_t>;

TEST(VolumeResiduals, OfNoiseAloneAreTheNoiseLessWhatTheFitTakes) {
  NoisyScan scan({{0, 1}, {1000, 30}}, 10);
  EXPECT_EQ(scan.outliers(), Volumes{});
  double sum = 0;
  for (const auto& residual : scan.residuals.volumes) sum += residual->error;
  // The lone unweighted volume is fitted exactly, and the others share six unknowns.
  EXPECT_NEAR(sum / 30, 0.01 * std::sqrt(2 / std::numbers::pi) * std::sqrt(1 - 6.0 / 30), 0.0002);
}

TEST(VolumeResiduals, RoundingIsNoOutlier) {
  EXPECT_EQ(NoisyScan({{0, 3}, {1000, 30}}, 0).outliers(), Volumes{});
}

TEST(VolumeResiduals, NameEachBadVolumeOfTwelveAndNoneOfItsNeighbours) {
  for (std::size_t bad = 1; bad <= 12; ++bad) {
    NoisyScan scan({{0, 1}, {1000, 12}}, 10);
    scan.scale(bad, bad % 2 == 0 ? 0.5F : 1.5F);
    EXPECT_EQ(scan.outliers(), Volumes{bad});
  }
}

TEST(VolumeResiduals, NameSeveralFaultsInSeveralShells) {
  NoisyScan scan({{0, 4}, {700, 30}, {1500, 30}}, 20);
  scan.scale(2, 0.7F);
  scan.scale(10, 0);
  scan.scale(40, NAN);
  scan.scale(50, 0.6F, 4, 1);
  scan.dwi.gradients[20].direction = {};
  ASSERT_EQ(scan.outliers(), (Volumes{2, 10, 40, 50}));
  EXPECT_FALSE(scan.residuals.volumes[20]);
  const SliceLoss loss = scan.residuals.volumes[50]->loss.value();
  EXPECT_EQ(loss.slice, 4U);
  EXPECT_NEAR(loss.share, 0.4, 0.02);
}

TEST(VolumeResiduals, SixDirectionsCannotTell) {
  NoisyScan scan({{0, 5}, {1000, 6}}, 10);
  scan.scale(7, 0.5F);
  EXPECT_EQ(scan.outliers(), Volumes{});
  EXPECT_FALSE(scan.residuals.can_tell);
}

}  // namespace
}  // namespace tracta::mri
