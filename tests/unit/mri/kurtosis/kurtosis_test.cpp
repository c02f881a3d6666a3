#include "tracta/kurtosis.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>

#include "mri/kurtosis/design.hpp"
#include "support/instruction_sets.hpp"
#include "support/synthetic.hpp"
#include "tracta/error.hpp"

namespace tracta::testing {
namespace {

Vec3 spiral(int index, int count) {
  const double z = (index + 0.5) / count;
  const double ring = std::sqrt(1 - z * z);
  return {ring * std::cos(2.39996323 * index), ring * std::sin(2.39996323 * index), z};
}

/// Pairs of b and a number of directions.
std::vector<Gradient> table_of(const std::vector<std::pair<double, int>>& shells) {
  std::vector<Gradient> table;
  for (const auto& [b, count] : shells) {
    for (int i = 0; i < count; ++i) table.push_back({b > 0 ? spiral(i, count) : Vec3{}, b});
  }
  return table;
}

const std::vector<Gradient> kTwoShells = table_of({{0, 2}, {1000, 15}, {2000, 24}});

/// Two compartments of equal size. Their kurtosis along n is 3·variance / mean² of their diffusivities.
struct Tissue {
  static double along(const std::array<double, 6>& t, const Vec3& n) {
    return t[0] * n[0] * n[0] + t[1] * n[1] * n[1] + t[2] * n[2] * n[2] +
           2 * (t[3] * n[0] * n[1] + t[4] * n[0] * n[2] + t[5] * n[1] * n[2]);
  }
  double diffusivity(const Vec3& n) const { return along(mean, n); }
  double kurtosis(const Vec3& n) const { return 3 * std::pow(along(half_gap, n) / diffusivity(n), 2); }
  double signal(const Gradient& g) const {
    if (g.b == 0) return 800;
    const double decay = g.b * diffusivity(g.direction);
    return 800 * std::exp(decay * decay * kurtosis(g.direction) / 6 - decay);
  }

  std::array<double, 6> mean;
  std::array<double, 6> half_gap;
};

const Mat3 kTurn = rotation({1, 2, 3}, 0.8);
const Tissue kWhite{tensor_of({1.6, 0.5, 0.3}, kTurn), tensor_of({0.6, 0.2, 0.25}, rotation({1, 2, 2}, 0.9))};

/// A row of equal voxels, whose sample k of voxel v is at `k * voxels + v`.
mri::FloatImage scan_of(const Tissue& tissue, const std::vector<Gradient>& table, std::size_t voxels) {
  const mri::FloatImage scan(centred_grid({voxels, 1, 1}), table.size());
  for (std::size_t k = 0; k < table.size(); ++k)
    std::ranges::fill(scan.volume(k), static_cast<float>(tissue.signal(table[k])));
  return scan;
}

float at(const Image& image, std::size_t voxel, std::size_t volume = 0) {
  return mri::float_samples(image)[volume * image.grid.voxel_count() + voxel];
}

TEST(Kurtosis, GivesTheMeansOfTheDirectionalKurtosis) {
  const auto with_eigenvalues = [](const Vec3& values) {
    return Tissue{tensor_of(values, kTurn),
                  tensor_of({0.4 * values[0], 0.6 * values[1], 0.5 * values[2]}, kTurn)};
  };
  for (const Tissue& tissue : {kWhite, with_eigenvalues({1.7, 0.3, 0.3}), with_eigenvalues({1.02, 1, 0.99}),
                               with_eigenvalues({1.8, 0.4, 0.02})}) {
    double mk = 0;
    double rk = 0;
    constexpr int kSteps = 20000;
    for (int i = 0; i < kSteps; ++i) {
      const double angle = std::numbers::pi * i / kSteps;
      mk += tissue.kurtosis(kTurn * spiral(i, kSteps)) / kSteps;
      rk += tissue.kurtosis(kTurn * Vec3{0, std::cos(angle), std::sin(angle)}) / kSteps;
    }
    on_each_host([&](const Host& host) {
      const KurtosisResult fit =
          fit_kurtosis({scan_of(tissue, kTwoShells, 1).image, kTwoShells}, {}, host.execution);
      for (std::size_t i = 0; i < 6; ++i) EXPECT_NEAR(at(fit.tensor, 0, i), tissue.mean[i], 2e-8);
      EXPECT_NEAR(at(fit.mk, 0), mk, 5e-4);
      EXPECT_NEAR(at(fit.rk, 0), rk, 2e-3);
      EXPECT_NEAR(at(fit.ak, 0), tissue.kurtosis(column(kTurn, 0)), 2e-4);
    });
  }
}

TEST(Kurtosis, IsotropicTissueAndOneAxisOfKurtosisHaveTheirClosedForms) {
  const auto isotropic = tensor_of({1, 1, 1}, kIdentity);
  on_each_host([&](const Host& host) {
    const auto fit_of = [&](const Vec3& half_gap) {
      const Tissue tissue{isotropic, tensor_of(half_gap, kTurn)};
      return fit_kurtosis({scan_of(tissue, kTwoShells, 1).image, kTwoShells}, {}, host.execution);
    };
    const KurtosisResult round = fit_of({0.5, 0.5, 0.5});
    for (const Image* map : {&round.mk, &round.ak, &round.rk}) EXPECT_NEAR(at(*map, 0), 0.75, 1e-4);
    EXPECT_NEAR(at(round.kfa, 0), 0, 1e-4);
    EXPECT_NEAR(at(round.md, 0), 1e-3, 1e-8);
    const KurtosisResult stick = fit_of({0.5, 0, 0});
    EXPECT_NEAR(at(stick.mk, 0), 0.75 / 5, 1e-4);
    EXPECT_NEAR(at(stick.kfa, 0), std::sqrt(0.8), 1e-4);
  });
}

TEST(Kurtosis, LeavesOutUnusableSamplesAndVoxelsThatLoseAShell) {
  const std::vector<float> faults{0, -3, NAN, INFINITY};
  const mri::FloatImage scan = scan_of(kWhite, kTwoShells, 9);
  for (std::size_t voxel = 1; voxel <= faults.size(); ++voxel)
    scan.volume(7 * voxel)[voxel] = faults[voxel - 1];
  for (std::size_t k = 0; k < kTwoShells.size(); ++k) {
    if (kTwoShells[k].b == 1000) scan.volume(k)[5] = 0;
    if (kTwoShells[k].b == 0) scan.volume(k)[6] = NAN;
    scan.volume(k)[7] = 0;
    scan.volume(k)[8] = 5;
  }
  on_each_host([&](const Host& host) {
    const KurtosisResult fit = fit_kurtosis({scan.image, kTwoShells}, {}, host.execution);
    EXPECT_EQ(fit.voxels_unfit, 3U);
    EXPECT_EQ(fit.voxels_not_positive, 1U);
    for (std::size_t i = 0; i < mri::kKurtosisTerms; ++i) {
      for (std::size_t voxel = 1; voxel < 5; ++voxel)
        EXPECT_NEAR(at(fit.kurtosis, voxel, i), at(fit.kurtosis, 0, i), 1e-4);
      for (std::size_t voxel = 5; voxel < 9; ++voxel) EXPECT_EQ(at(fit.kurtosis, voxel, i), 0);
    }
  });
}

TEST(Kurtosis, FloatsAgreeWithDoublesAtAnyScaleAndWithUnevenWeights) {
  constexpr std::size_t kVoxels = 70;
  std::mt19937 random(1);
  const mri::FloatImage scan = scan_of(kWhite, kTwoShells, kVoxels);
  for (std::size_t voxel = 0; voxel < kVoxels; ++voxel) {
    // Ever faster diffusion, until the outer shell has a billionth of the signal.
    const Tissue tissue{tensor_of((1 + 0.1 * static_cast<double>(voxel)) * Vec3{1.6, 0.5, 0.3}, kTurn),
                        kWhite.half_gap};
    const std::vector<float> noise = normal_values(kTwoShells.size(), random, 1, 0.03F);
    const double scale = std::pow(1e15, static_cast<double>(voxel % 5) - 2) / (voxel % 5 == 0 ? 1e-8 : 1);
    for (std::size_t k = 0; k < noise.size(); ++k)
      scan.volume(k)[voxel] = static_cast<float>(scale * noise[k] * tissue.signal(kTwoShells[k]));
  }
  const KurtosisResult exact = fit_kurtosis({scan.image, kTwoShells}, {}, reference_host().execution);
  EXPECT_EQ(exact.voxels_fitted, kVoxels);
  on_each_instruction_set([&](const Host& host) {
    const KurtosisResult fit = fit_kurtosis({scan.image, kTwoShells}, {}, host.execution);
    for (std::size_t voxel = 0; voxel < kVoxels; ++voxel) {
      for (std::size_t i = 0; i < mri::kKurtosisTerms; ++i)
        EXPECT_NEAR(at(fit.kurtosis, voxel, i), at(exact.kurtosis, voxel, i), 3e-4) << voxel;
      EXPECT_NEAR(at(fit.kfa, voxel), at(exact.kfa, voxel), 1e-3) << voxel;
    }
  });
}

TEST(Kurtosis, WildSamplesGiveFiniteMapsThatNoNeighbourOrThreadChanges) {
  constexpr std::size_t kVoxels = 300;
  std::mt19937 random(2);
  const mri::FloatImage scan = scan_of(kWhite, kTwoShells, kVoxels);
  Mask some{scan.image.grid, std::vector<std::uint8_t>(kVoxels)};
  for (std::size_t voxel = 0; voxel < kVoxels; ++voxel) {
    some.inside[voxel] = random() % 3 == 0 ? 1 : 0;
    const std::vector<float> logs = normal_values(kTwoShells.size(), random, 0, voxel % 16 == 0 ? 25 : 0.3F);
    for (std::size_t k = 0; k < logs.size(); ++k)
      scan.volume(k)[voxel] *= random() % 30 == 0 ? 0 : std::exp(logs[k]);
  }
  on_each_instruction_set(
      [&](const Host& host) {
        const KurtosisResult all = fit_kurtosis({scan.image, kTwoShells}, {}, host.execution);
        const KurtosisResult part =
            fit_kurtosis({scan.image, kTwoShells}, {.mask = std::make_shared<Mask>(some)}, host.execution);
        for (const auto map : {&KurtosisResult::kurtosis, &KurtosisResult::mk, &KurtosisResult::ak,
                               &KurtosisResult::rk, &KurtosisResult::kfa, &KurtosisResult::fa}) {
          const std::span<const float> values = mri::float_samples(all.*map);
          for (std::size_t i = 0; i < values.size(); ++i) {
            ASSERT_TRUE(std::isfinite(values[i])) << i;
            ASSERT_EQ(mri::float_samples(part.*map)[i], some.inside[i % kVoxels] != 0 ? values[i] : 0) << i;
          }
        }
      },
      2);
}

TEST(Kurtosis, UsesTheWholeBMatrix) {
  std::vector<Gradient> table = kTwoShells;
  const mri::FloatImage scan = scan_of(kWhite, table, 1);
  for (std::size_t k = 0; k < table.size(); ++k) {
    table[k].cross_terms[2][2] = 40;
    scan.volume(k)[0] = static_cast<float>(
        std::exp(-table[k].b * kWhite.diffusivity(table[k].direction) - 40 * kWhite.mean[2]));
    table[k].cross_terms[0][0] = 3.0 * static_cast<double>(k);
    scan.volume(k)[0] *= static_cast<float>(std::exp(-table[k].cross_terms[0][0] * kWhite.mean[0]));
  }
  on_each_host([&](const Host& host) {
    const KurtosisResult fit = fit_kurtosis({scan.image, table}, {}, host.execution);
    for (std::size_t i = 0; i < 6; ++i) EXPECT_NEAR(at(fit.tensor, 0, i), kWhite.mean[i], 2e-8);
    EXPECT_NEAR(at(fit.mk, 0), 0, 1e-4);
  });
}

TEST(KurtosisTables, AreRefusedWithTheirCause) {
  const auto cause = [](const std::vector<Gradient>& table) {
    return mri::why_no_kurtosis(table, INFINITY).value_or("none");
  };
  const auto says = [&](const std::vector<std::pair<double, int>>& shells, std::string_view words) {
    EXPECT_NE(cause(table_of(shells)).find(words), std::string::npos) << cause(table_of(shells));
  };
  says({{0, 1}, {1000, 6}, {2000, 15}}, "none");
  says({{500, 20}, {1000, 20}, {2000, 30}}, "none");
  says({{0, 1}, {1000, 60}}, "one shell, at b=1000");
  says({{0, 1}, {100, 20}, {1000, 60}}, "one shell above b=250");
  says({{0, 1}, {950, 30}, {1050, 30}}, "in effect one shell");
  says({{0, 1}, {1000, 12}, {2000, 12}}, "12 distinct directions");
  says({{0, 1}, {1000, 3}, {2000, 15}}, "19 usable volumes");
  says({{0, 5}, {1000, 3}, {2000, 30}}, "6 in a second shell");
  says({{995, 30}, {1005, 30}, {1995, 30}, {2005, 30}}, "no b=0");
  const std::vector<Gradient> high = table_of({{0, 1}, {1000, 20}, {5000, 20}});
  const Dwi dwi{scan_of(kWhite, high, 1).image, high};
  EXPECT_THROW(fit_kurtosis(dwi), Error);
  EXPECT_EQ(fit_kurtosis(dwi, {.max_b = INFINITY}).volumes_used, 41U);
}

}  // namespace
}  // namespace tracta::testing
