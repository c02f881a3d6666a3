#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "mri/dti/measures.hpp"
#include "support/backends.hpp"
#include "support/synthetic.hpp"
#include "tracta/dti.hpp"
#include "tracta/error.hpp"

namespace tracta::mri {
namespace {

using testing::rotation;
using testing::tensor_of;

constexpr std::array kEveryMethod{FitMethod::ols, FitMethod::wls, FitMethod::iwls};

std::vector<Map> every_map() {
  std::vector<Map> maps(kMapNames.size());
  for (std::size_t i = 0; i < maps.size(); ++i) maps[i] = static_cast<Map>(i);
  return maps;
}

std::vector<Gradient> spiral_table(int directions = 30, double b = 1000) {
  std::vector<Gradient> table(1);
  for (int k = 0; k < directions; ++k) {
    const double z = (k + 0.5) / directions;
    table.push_back(
        {{std::sqrt(1 - z * z) * std::cos(2.4 * k), std::sqrt(1 - z * z) * std::sin(2.4 * k), z}, b});
  }
  return table;
}

/// A row of voxels, one for each tensor, with S0 = 1000 and no noise.
struct Scan {
  explicit Scan(const std::vector<Tensor>& tensors, std::vector<Gradient> table = spiral_table())
      : samples({{tensors.size(), 1, 1}, {}}, table.size()), dwi{samples.image, std::move(table)} {
    for (std::size_t k = 0; k < dwi.gradients.size(); ++k) {
      const auto [x, y, z] = dwi.gradients[k].direction;
      for (std::size_t voxel = 0; voxel < tensors.size(); ++voxel) {
        const Tensor& d = tensors[voxel];
        const double along =
            d[0] * x * x + d[1] * y * y + d[2] * z * z + 2 * (d[3] * x * y + d[4] * x * z + d[5] * y * z);
        samples.volume(k)[voxel] = static_cast<float>(1000 * std::exp(-dwi.gradients[k].b * along));
      }
    }
  }

  void add_noise(float sigma) {
    std::mt19937 random(7);
    std::normal_distribution<float> noise(0, sigma);
    for (float& sample : samples.values) sample = std::round(sample + noise(random));
  }

  FloatImage samples;
  Dwi dwi;
};

double value(const FitResult& fit, Map map, std::size_t voxel, std::size_t volume = 0) {
  const Image& image = fit.maps.at(map);
  return float_samples(image)[volume * image.grid.voxel_count() + voxel];
}

Vec3 vector(const FitResult& fit, Map map, std::size_t voxel) {
  return {value(fit, map, voxel, 0), value(fit, map, voxel, 1), value(fit, map, voxel, 2)};
}

void expect_tensor(const FitResult& fit, std::size_t voxel, const Tensor& truth, double tolerance = 5e-9) {
  for (std::size_t i = 0; i < 6; ++i)
    ASSERT_NEAR(value(fit, Map::tensor, voxel, i), truth[i], tolerance) << "voxel " << voxel;
}

bool same_bytes(const FitResult& a, const FitResult& b) {
  return std::ranges::all_of(a.maps, [&](const auto& entry) {
    const std::span<const float> values = float_samples(entry.second);
    return std::memcmp(values.data(), b.maps.at(entry.first).samples.get(), values.size_bytes()) == 0;
  });
}

struct RandomTensors {
  /// One in four is a cylinder and one a disc, where closed forms are weakest.
  explicit RandomTensors(std::size_t count) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> any(-1, 1);
    for (std::size_t i = 0; i < count; ++i) {
      Vec3 l{1.6 + 0.5 * any(random), 0.8 + 0.2 * any(random), 0.3 + 0.2 * any(random)};
      if (i % 4 == 1) l[1] = l[2];
      if (i % 4 == 2) l[1] = l[0];
      eigenvalues.push_back(l);
      axes.push_back(rotation({any(random), any(random), any(random)}, 3 * any(random)));
      tensors.push_back(tensor_of(l, axes.back()));
    }
  }

  std::vector<Vec3> eigenvalues;
  std::vector<Mat3> axes;
  std::vector<Tensor> tensors;
};

const Mat3& oblique() {
  static const Mat3 axes = rotation({3, -1, 2}, 1.1);
  return axes;
}

class Fit : public testing::BackendTest {
 protected:
  static FitResult fit(const Dwi& dwi, FitMethod method = FitMethod::iwls) {
    return fit_tensors(dwi, {.method = method, .maps = every_map()}, execution());
  }
};

TEST_P(Fit, GivesThePublishedMeasuresOfAKnownTensor) {
  const Scan scan({tensor_of({1.7, 0.5, 0.2}, oblique())});
  const std::map<Map, double> truth{{Map::fa, 0.770934},   {Map::ra, 0.810093},  {Map::vr, 0.332031},
                                    {Map::mode, 0.841698}, {Map::md, 0.8e-3},    {Map::ad, 1.7e-3},
                                    {Map::rd, 0.35e-3},    {Map::trace, 2.4e-3}, {Map::l1, 1.7e-3},
                                    {Map::l2, 0.5e-3},     {Map::l3, 0.2e-3},    {Map::cl, 0.5},
                                    {Map::cp, 0.25},       {Map::cs, 0.25},      {Map::s0, 1000}};
  for (const FitMethod method : kEveryMethod) {
    const FitResult result = fit(scan.dwi, method);
    for (const auto& [map, expected] : truth) {
      EXPECT_NEAR(value(result, map, 0) / expected, 1, 2e-5) << kMapNames[static_cast<std::size_t>(map)];
    }
    for (std::size_t axis = 0; axis < 3; ++axis)
      EXPECT_NEAR(value(result, Map::rgb, 0, axis), 0.770934 * std::abs(oblique()[axis][0]), 1e-5);
    EXPECT_LT(value(result, Map::residual, 0), 2e-3);
  }
}

TEST_P(Fit, RecoversRandomTensorsAndTheirEigenSystems) {
  const RandomTensors truth(301);
  const Scan scan(truth.tensors);
  for (const FitMethod method : kEveryMethod) {
    const FitResult result = fit(scan.dwi, method);
    ASSERT_EQ(result.voxels_fitted, 301);
    for (std::size_t voxel = 0; voxel < 301; ++voxel) {
      expect_tensor(result, voxel, truth.tensors[voxel]);
      const Mat3 found{vector(result, Map::v1, voxel), vector(result, Map::v2, voxel),
                       vector(result, Map::v3, voxel)};
      ASSERT_NEAR(std::abs(determinant(found)), 1, 1e-5);
      const Vec3& l = truth.eigenvalues[voxel];
      for (std::size_t rank = 0; rank < 3; ++rank) {
        ASSERT_NEAR(value(result, std::array{Map::l1, Map::l2, Map::l3}[rank], voxel), 1e-3 * l[rank], 5e-9);
        ASSERT_GT(std::ranges::max(found[rank]), -std::ranges::min(found[rank]));
        if (std::ranges::count(l, l[rank]) > 1) continue;
        ASSERT_LT(norm(cross(found[rank], column(truth.axes[voxel], rank))), 1e-4);
      }
    }
  }
}

TEST_P(Fit, AgreesWithTheReferenceOnNoisySamples) {
  // The noise makes some samples zero or negative, and some weights very uneven.
  Scan scan(RandomTensors(500).tensors, spiral_table(20, 2000));
  scan.add_noise(30);
  for (const FitMethod method : kEveryMethod) {
    const FitResult result = fit(scan.dwi, method);
    const FitResult reference =
        fit_tensors(scan.dwi, {.method = method, .maps = every_map()}, {.device = "reference"});
    for (std::size_t voxel = 0; voxel < 500; ++voxel) {
      for (std::size_t i = 0; i < 6; ++i)
        ASSERT_NEAR(value(result, Map::tensor, voxel, i), value(reference, Map::tensor, voxel, i), 2e-8);
      ASSERT_NEAR(value(result, Map::fa, voxel), value(reference, Map::fa, voxel), 2e-5);
      ASSERT_NEAR(value(result, Map::residual, voxel), value(reference, Map::residual, voxel), 5e-3);
    }
  }
}

TEST_P(Fit, LeavesOutUnusableSamples) {
  const Tensor truth = tensor_of({1.7, 0.3, 0.3}, oblique());
  const std::array<float, 5> unusable{0, -5, NAN, INFINITY, -INFINITY};
  Scan scan(std::vector<Tensor>(9, truth));
  for (std::size_t voxel = 0; voxel < unusable.size(); ++voxel)
    scan.samples.volume(3 + voxel)[voxel] = unusable[voxel];
  // Voxel 5 is whole; 6 keeps nothing, 7 six samples, and 8 no unweighted one.
  for (std::size_t k = 0; k < 31; ++k) scan.samples.volume(k)[6] = 0;
  for (std::size_t k = 6; k < 31; ++k) scan.samples.volume(k)[7] = NAN;
  scan.samples.volume(0)[8] = 0;
  for (const FitMethod method : kEveryMethod) {
    const FitResult result = fit(scan.dwi, method);
    EXPECT_EQ(result.voxels_fitted, 6);
    EXPECT_EQ(result.voxels_unfit, 3);
    for (std::size_t voxel = 0; voxel < 6; ++voxel) {
      expect_tensor(result, voxel, truth);
      EXPECT_LT(value(result, Map::residual, voxel), 2e-3);
    }
    for (const auto& [map, image] : result.maps) {
      for (std::size_t i = 0; i < 3 * image.volumes; ++i) EXPECT_EQ(value(result, map, 6 + i % 3, i / 3), 0);
    }
  }
}

TEST_P(Fit, KeepsNegativeEigenvaluesInTheTensorAlone) {
  const std::vector truth{tensor_of({1.5, 0.2, -0.5}, oblique()), tensor_of({0.5, 0.2, -1}, oblique()),
                          tensor_of({1, -0.1, -0.2}, oblique()), tensor_of({-0.1, -0.3, -0.4}, oblique())};
  const FitResult result = fit(Scan(truth).dwi);
  const std::array fa{0.932200, 0.809427, 1.0, 0.0};
  for (std::size_t voxel = 0; voxel < 4; ++voxel) {
    expect_tensor(result, voxel, truth[voxel]);
    EXPECT_NEAR(value(result, Map::fa, voxel), fa[voxel], 1e-5);
    EXPECT_LE(value(result, Map::fa, voxel), 1);
    EXPECT_EQ(value(result, Map::l3, voxel), 0);
    EXPECT_LT(norm(cross(vector(result, Map::v1, voxel), column(oblique(), 0))), 1e-4);
  }
}

TEST_P(Fit, GivesFiniteMapsForAnIsotropicTensor) {
  const FitResult result = fit(Scan({tensor_of({3, 3, 3}, kIdentity)}).dwi);
  EXPECT_NEAR(value(result, Map::fa, 0), 0, 1e-5);
  EXPECT_NEAR(value(result, Map::vr, 0), 1, 1e-5);
  EXPECT_EQ(value(result, Map::mode, 0), 0);
  EXPECT_NEAR(norm(vector(result, Map::v1, 0)), 1, 1e-5);
}

TEST_P(Fit, GivesNoAnisotropyWhereEverySampleIsTheSame) {
  const Scan scan(std::vector<Tensor>(50));
  for (std::size_t i = 0; i < scan.samples.values.size(); ++i)
    scan.samples.values[i] = static_cast<float>(1 + 19 * (i % 50));
  for (const FitMethod method : kEveryMethod) {
    const FitResult result = fit(scan.dwi, method);
    for (std::size_t voxel = 0; voxel < 50; ++voxel) {
      ASSERT_EQ(value(result, Map::fa, voxel), 0);
      ASSERT_NEAR(value(result, Map::s0, voxel) / scan.samples.values[voxel], 1, 1e-5);
    }
  }
}

TEST_P(Fit, SolvesAVoxelWhoseWeightsAreVeryUneven) {
  // With as many samples as unknowns, the weights cannot matter.
  Scan scan({tensor_of({6, 0.1, 0.1}, oblique()), tensor_of({1, 1, 1}, oblique())}, spiral_table(6, 3000));
  scan.samples.volume(0)[1] = 0.01F;
  const FitResult plain = fit(scan.dwi, FitMethod::ols);
  const FitResult weighted = fit(scan.dwi, FitMethod::iwls);
  EXPECT_EQ(weighted.voxels_fitted, 2);
  for (std::size_t i = 0; i < 12; ++i)
    EXPECT_NEAR(value(weighted, Map::tensor, i / 6, i % 6), value(plain, Map::tensor, i / 6, i % 6), 1e-7);
}

TEST_P(Fit, ReadsEverySampleTypeAndScaling) {
  Scan scan(RandomTensors(37).tensors);
  for (float& sample : scan.samples.values) sample = std::round(sample / 10) * 10;
  scan.samples.volume(4)[2] = 0;
  const FitResult expected = fit(scan.dwi);
  for (int type = 0; type <= static_cast<int>(SampleType::float64); ++type) {
    for (const double intercept : {0.0, -20.0}) {
      visit_sample_type(static_cast<SampleType>(type), [&]<class Stored>(Stored) {
        const auto stored = std::make_shared<std::vector<Stored>>();
        for (const float sample : scan.samples.values)
          stored->push_back(static_cast<Stored>((sample - intercept) / 10));
        Dwi dwi = scan.dwi;
        dwi.image = {
            dwi.image.grid, dwi.image.volumes, static_cast<SampleType>(type), {stored, stored->data()}, 10,
            intercept};
        const FitResult result = fit(dwi);
        for (std::size_t voxel = 0; voxel < 37; ++voxel) {
          ASSERT_NEAR(value(result, Map::fa, voxel), value(expected, Map::fa, voxel), 1e-6) << type;
          ASSERT_NEAR(value(result, Map::s0, voxel), value(expected, Map::s0, voxel), 1e-2) << type;
        }
      });
    }
  }
}

TEST_P(Fit, UsesOnlyTheVolumesThatItShould) {
  std::vector<Gradient> table = spiral_table();
  table[0] = {{1, 0, 0}, 40};
  table.push_back({{}, 1000});
  table.push_back({{0, 1, 0}, 3000});
  const Tensor truth = tensor_of({1.7, 0.5, 0.2}, oblique());
  const Scan scan({truth}, table);
  scan.samples.volume(31)[0] = scan.samples.volume(32)[0] = 777;
  const FitResult result = fit_tensors(scan.dwi, {.max_b = 1000}, execution());
  EXPECT_EQ(result.volumes_used, 31);
  expect_tensor(result, 0, truth);
}

TEST_P(Fit, MatchesAMaskInWorldSpaceAndChangesNothingInside) {
  Scan scan(RandomTensors(600).tensors);
  scan.add_noise(150);
  // The mask's first axis runs the other way, in voxels of twice the size.
  Mask mask{{{300, 1, 1}, {{{{-2, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {598.5, 0, 0}}},
            std::vector<std::uint8_t>(300)};
  for (std::size_t i = 3; i < 150; ++i) mask.inside[i] = i % 7 != 0 ? 1 : 0;
  for (const FitMethod method : kEveryMethod) {
    const FitResult whole = fit(scan.dwi, method);
    const FitResult part = fit_tensors(
        scan.dwi, {.method = method, .maps = every_map(), .mask = std::make_shared<Mask>(mask)}, execution());
    EXPECT_EQ(part.voxels_fitted, 2 * std::ranges::count(mask.inside, 1));
    for (const Map map : every_map()) {
      for (std::size_t voxel = 0; voxel < 600; ++voxel) {
        ASSERT_EQ(value(part, map, voxel), mask.inside[299 - voxel / 2] != 0 ? value(whole, map, voxel) : 0);
      }
    }
  }
}

TEST_P(Fit, GivesTheSameBytesOnAnyNumberOfThreads) {
  Scan scan(std::vector<Tensor>(17'000, tensor_of({1.7, 0.5, 0.2}, oblique())), spiral_table(7));
  scan.add_noise(60);
  const FitOptions options{.method = FitMethod::wls, .maps = {Map::tensor, Map::fa}};
  EXPECT_TRUE(
      same_bytes(fit_tensors(scan.dwi, options, execution(1)), fit_tensors(scan.dwi, options, execution(3))));
}

TEST_P(Fit, RefusesATableThatCannotDetermineATensor) {
  std::vector<Gradient> flat = spiral_table();
  for (Gradient& gradient : flat)
    gradient.direction = oblique() * normalised({gradient.direction[0], gradient.direction[1], 0});
  std::vector<Gradient> one_shell = spiral_table();
  one_shell[0] = {{0, 0, 1}, 1005};
  for (const auto& table : {spiral_table(5), flat, one_shell, spiral_table(30, 1)})
    EXPECT_THROW(fit(Scan({Tensor{}}, table).dwi), Error);
}

TRACTA_TEST_ON_EVERY_BACKEND(Fit);

}  // namespace
}  // namespace tracta::mri
