#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <numbers>
#include <numeric>

#include "mri/fod/axes.hpp"
#include "mri/fod/polynomial.hpp"
#include "mri/tracking/collect.hpp"
#include "mri/tracking/fod_backends.hpp"
#include "mri/volume/samples.hpp"
#include "support/instruction_sets.hpp"
#include "tracta/error.hpp"
#include "tracta/tracking.hpp"

namespace tracta::testing {
namespace {

using Amplitude = std::function<double(const Vec3& world, const Vec3& direction)>;

constexpr std::array kFodAlgorithms{Algorithm::probabilistic, Algorithm::deterministic};

/// Oblique, mirrored and anisotropic, and centred on the origin.
Grid tilted_grid(std::size_t side) {
  const Mat3 linear = Mat3{{{0.8, -0.6, 0}, {0.48, 0.64, -0.6}, {0.36, 0.48, 0.8}}} *
                      Mat3{{{-1.5, 0, 0}, {0, 2, 0}, {0, 0, 3}}};
  const double middle = static_cast<double>(side - 1) / 2;
  return {{side, side, side}, {linear, -middle * (linear * Vec3{1, 1, 1})}};
}

/// By least squares, which is exact for a polynomial of up to that degree.
Image fods_of(const Grid& grid, std::size_t degree, const Amplitude& amplitude) {
  const std::span<const Vec3> axes = mri::even_axes();
  const Matrix harmonics = mri::harmonic_matrix(axes, degree);
  Matrix amplitudes(axes.size(), grid.voxel_count());
  for (std::size_t voxel = 0; voxel < grid.voxel_count(); ++voxel) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis)
      amplitudes(axis, voxel) = amplitude(grid.voxel_to_world * voxel_coordinates(grid, voxel), axes[axis]);
  }
  const Matrix terms = solved(transposed(harmonics) * harmonics, transposed(harmonics)) * amplitudes;
  const auto values = std::make_shared<std::vector<float>>(terms.values().begin(), terms.values().end());
  Image image{.grid = grid, .volumes = terms.rows()};
  image.samples = {values, values->data()};
  return image;
}

/// Circles round the z axis, crossed by weaker fibres along it, in a ball.
Image crossing_fods(std::size_t degree, double outside = 0) {
  return fods_of(tilted_grid(8), degree, [=](const Vec3& at, const Vec3& direction) {
    if (norm(at) > 9) return outside;
    const auto power = static_cast<double>(degree);
    return std::pow(dot(direction, normalised({-at[1], at[0] + 12, 0})), power) +
           0.4 * std::pow(direction[2], power);
  });
}

FodTrackOptions fod_options(Algorithm algorithm, std::uint64_t seeds) {
  FodTrackOptions options;
  options.algorithm = algorithm;
  options.seeds = seeds;
  options.min_length_mm = 0;
  options.max_length_mm = 12;
  return options;
}

std::vector<Fibre> fibres_on(const Image& fods, const FodTrackOptions& options,
                             const Execution& execution = {},
                             const std::shared_ptr<const Mask>& mask = nullptr) {
  std::vector<Fibre> fibres;
  FodTracker(fods, mask, execution).track(options, collect_into(fibres), execution);
  return fibres;
}

Vec3 step_of(const Fibre& fibre, std::size_t step) { return to_vec3(fibre[step + 1]) - to_vec3(fibre[step]); }

TEST(FodField, HoldsTheHarmonicsOfEveryDegreeUnderItsCeiling) {
  std::mt19937 random(1);
  for (std::size_t degree = 2; degree <= mri::kMaxFodDegree; degree += 2) {
    const auto values =
        std::make_shared<std::vector<float>>(normal_values(mri::harmonic_count(degree), random));
    Image image{.grid = tilted_grid(1), .volumes = values->size()};
    image.samples = {values, values->data()};
    const mri::FodField field = mri::make_fod_field(image, nullptr, {});
    const std::size_t corner = field.place(-1, 1, -1);
    std::vector<double> harmonics(values->size());
    for (const Vec3& direction : mri::even_axes()) {
      mri::harmonics_at(direction, degree, harmonics);
      const double expected = std::inner_product(harmonics.begin(), harmonics.end(), values->begin(), 0.0);
      const auto factor = [&](std::size_t axis, std::size_t n) {
        return std::pow(direction[axis], n) / std::tgamma(n + 1);
      };
      double found = 0;
      for (std::size_t b = 0; b <= field.degree; ++b) {
        for (std::size_t c = 0; b + c <= field.degree; ++c)
          found += field.cell(corner)[mri::monomial_index(b, c)] * factor(0, field.degree - b - c) *
                   factor(1, b) * factor(2, c);
      }
      ASSERT_NEAR(found, expected, 2e-3) << degree;
      ASSERT_LT(expected, field.bounds[corner].ceiling()) << degree;
    }
  }
}

TEST(FodTracker, ProbesAsIfod2Does) {
  const mri::FodField field = mri::make_fod_field(crossing_fods(8), nullptr, {});
  const auto probes =
      mri::arc_rules({field, nullptr, {}, std::cbrt(9) / 2, std::numbers::pi / 4, 0.1, 1, 0}, 0.25).probes;
  ASSERT_EQ(probes.size(), 7U);
  EXPECT_EQ(probes[0], (mri::Bend{0, 0}));
  EXPECT_NEAR(std::hypot(probes[6][0], probes[6][1]) * 180 / std::numbers::pi, 39, 0.5);
}

TEST(FodTracker, EveryInstructionSetGivesTheReferencesFibres) {
  Mask mask{tilted_grid(9), std::vector<std::uint8_t>(729, 1)};
  for (std::size_t voxel = 0; voxel < mask.inside.size(); voxel += 23) mask.inside[voxel] = 0;
  const auto holes = std::make_shared<const Mask>(mask);
  for (const std::size_t degree : {4U, 8U, 10U, 16U}) {
    const Image fods = crossing_fods(degree);
    for (const Algorithm algorithm : kFodAlgorithms) {
      FodTrackOptions options = fod_options(algorithm, 70);
      if (degree == 4) options.power = 0.7;
      const auto expected = fibres_on(fods, options, reference_host().execution, holes);
      ASSERT_GT(expected.size(), 15U);
      on_each_instruction_set([&](const Host& host) {
        const auto found = fibres_on(fods, options, host.execution, holes);
        ASSERT_EQ(found.size(), expected.size());
        std::size_t different = 0;
        for (std::size_t i = 0; i < found.size(); ++i) {
          const auto is_close = [](const Point& a, const Point& b) { return distance(a, to_vec3(b)) < 0.01; };
          different += std::ranges::equal(found[i], expected[i], is_close) ? 0 : 1;
        }
        EXPECT_LE(different, 1U) << degree;
      });
    }
  }
}

TEST(FodTracker, ArcsEndUniformlyInTheConeOfARoundFod) {
  Grid grid = tilted_grid(1);
  grid.voxel_to_world.linear = {{{1000, 0, 0}, {0, 1000, 0}, {0, 0, 1000}}};
  FodTrackOptions options = fod_options(Algorithm::probabilistic, 2000);
  options.seed_region = Sphere{{0, 0, 0}, 1};
  options.step_mm = 1;
  options.max_angle_deg = 90;
  double sum = 0;
  double steps = 0;
  for (const Fibre& fibre : fibres_on(fods_of(grid, 2, [](auto&, auto&) { return 1.0; }), options)) {
    for (std::size_t step = 0; step + 1 < fibre.size(); ++step, ++steps) sum += norm(step_of(fibre, step));
  }
  EXPECT_EQ(steps, 2000 * 12);
  // The chord is sin(θ/2)/(θ/2), which is averaged here with the weight sin θ. On a flat disc it would be
  // 0.950.
  double expected = 0;
  constexpr double kSlice = std::numbers::pi / 2000;
  for (int slice = 0; slice < 1000; ++slice) {
    const double turn = (slice + 0.5) * kSlice;
    expected += std::sin(turn / 2) / (turn / 2) * std::sin(turn) * kSlice;
  }
  EXPECT_NEAR(sum / steps, expected, 6e-4);
}

TEST(FodTracker, PeaksLeadStraightThroughACrossingAndNotAlongARidge) {
  const Vec3 first = normalised({1, 2, 2});
  const Vec3 second = normalised({2, 1, -2});
  const Image crossing = fods_of(tilted_grid(4), 8, [&](const Vec3&, const Vec3& direction) {
    return std::pow(dot(direction, first), 8) + 0.5 * std::pow(dot(direction, second), 8);
  });
  const Image ridge = fods_of(tilted_grid(4), 8, [&](const Vec3&, const Vec3& direction) {
    return std::pow(std::pow(dot(direction, first), 2) + 0.98 * std::pow(dot(direction, second), 2), 4);
  });
  FodTrackOptions options = fod_options(Algorithm::deterministic, 60);
  on_each_host([&](const Host& host) {
    const auto along_second = [&](double cutoff) {
      options.cutoff = cutoff;
      std::size_t count = 0;
      for (const Fibre& fibre : fibres_on(crossing, options, host.execution)) {
        const Vec3 chord = normalised(to_vec3(fibre.back()) - to_vec3(fibre.front()));
        EXPECT_GT(std::max(std::abs(dot(chord, first)), std::abs(dot(chord, second))), 0.99999);
        count += std::abs(dot(chord, second)) > 0.5 ? 1 : 0;
      }
      return count;
    };
    EXPECT_GT(along_second(0.49), 10U);
    EXPECT_EQ(along_second(0.51), 0U);
    EXPECT_TRUE(fibres_on(ridge, options, host.execution).empty());
  });
}

TEST(FodTracker, VoxelsThatAreNotFiniteAreEmpty) {
  for (const Algorithm algorithm : kFodAlgorithms) {
    const auto expected = fibres_on(crossing_fods(8), fod_options(algorithm, 50));
    EXPECT_FALSE(expected.empty());
    for (const double outside : {double{NAN}, double{INFINITY}, 1e37})
      EXPECT_EQ(fibres_on(crossing_fods(8, outside), fod_options(algorithm, 50)), expected);
  }
}

TEST(FodTracker, ThinRegionsAreNotSteppedOverAndChangeNoFibre) {
  const Image fods = crossing_fods(8);
  for (const Algorithm algorithm : kFodAlgorithms) {
    FodTrackOptions options = fod_options(algorithm, 200);
    options.include = {Plane{1, 0.5}};
    const auto expected = fibres_on(fods, options);
    EXPECT_GT(expected.size(), 20U);
    options.include = {Box{{-99, 0.5 - 1e-6, -99}, {99, 0.5 + 1e-6, 99}}};
    EXPECT_EQ(fibres_on(fods, options), expected);
  }
}

TEST(FodTracker, FibresKeepToTheirLengths) {
  FodTrackOptions options = fod_options(Algorithm::probabilistic, 500);
  options.min_length_mm = 8;
  const auto fibres = fibres_on(crossing_fods(8), options);
  EXPECT_GT(fibres.size(), 50U);
  for (const Fibre& fibre : fibres) {
    double length = 0;
    for (std::size_t step = 0; step + 1 < fibre.size(); ++step) length += norm(step_of(fibre, step));
    EXPECT_GE(length, 8);
    EXPECT_LE(length, 12);
  }
}

TEST(FodTracker, ThreadsAndShardsChangeNoBit) {
  const Image fods = crossing_fods(8);
  for (const Algorithm algorithm : kFodAlgorithms) {
    FodTrackOptions options = fod_options(algorithm, 600);
    const auto whole = fibres_on(fods, options, {.threads = 1});
    EXPECT_EQ(fibres_on(fods, options, {.threads = 3}), whole);
    std::vector<Fibre> joined;
    for (options.shard = {1, 7}; options.shard.index <= 7; ++options.shard.index)
      std::ranges::move(fibres_on(fods, options), std::back_inserter(joined));
    EXPECT_EQ(joined, whole);
  }
}

TEST(FodTracker, RefusesTheOtherModelAndSurvivesWildSeeds) {
  const Image fods = crossing_fods(2);
  EXPECT_THROW(fibres_on(fods, FodTrackOptions(TrackOptions{})), UsageError);
  EXPECT_THROW(Tracker(fods, nullptr).track(FodTrackOptions(), {}), UsageError);
  on_each_host([&](const Host& host) {
    for (const Algorithm algorithm : kFodAlgorithms) {
      FodTrackOptions options = fod_options(algorithm, 0);
      options.seed_points = {{NAN, 0, 0}, {3e38F, -3e38F, 0}, {0, 0, 0}};
      EXPECT_EQ(fibres_on(fods, options, host.execution).size(), 1U);
      options.step_mm = options.max_length_mm = 1e30;
      EXPECT_TRUE(fibres_on(fods, options, host.execution).empty());
    }
  });
}

}  // namespace
}  // namespace tracta::testing
