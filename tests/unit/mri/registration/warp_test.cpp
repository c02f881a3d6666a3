#include "mri/registration/warp.hpp"

#include <algorithm>

#include "mri/registration/mutual_information.hpp"
#include "mri/volume/rows.hpp"
#include "support/instruction_sets.hpp"
#include "support/synthetic.hpp"

namespace tracta::mri {
namespace {

using testing::normal_values;
using testing::on_each_host;
using testing::rms_difference;

template <class Function>
std::vector<float> volume_of(const Size& size, Function function) {
  std::vector<float> values(voxels_in(size));
  for (std::size_t voxel = 0; voxel < values.size(); ++voxel)
    values[voxel] = static_cast<float>(function(voxel_coordinates({size}, voxel)));
  return values;
}

Mask whole(const Grid& grid) { return {grid, std::vector<std::uint8_t>(grid.voxel_count(), 1)}; }

TEST(Filters, EqualTheSumOverAllTapsOnAnyGrid) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 12; ++trial) {
    const Size size{1 + random() % 20, 1 + random() % 9, 1 + random() % 4};
    const Taps taps{normal_values(7, random), normal_values(5, random), normal_values(3, random)};
    const std::vector<float> values = normal_values(voxels_in(size), random);
    const std::vector<float> expected = volume_of(size, [&](const Vec3& at) {
      double sum = 0;
      for (int tap = 0; tap < 7 * 5 * 3; ++tap) {
        const int x = tap % 7, y = tap / 7 % 5, z = tap / 35;
        const auto index = [&](std::size_t axis, int offset) {
          return mirrored(static_cast<int>(at[axis]) + offset, size[axis]);
        };
        sum += double{taps[0][x]} * taps[1][y] * taps[2][z] *
               values[(index(2, z - 1) * size[1] + index(1, y - 2)) * size[0] + index(0, x - 3)];
      }
      return sum;
    });
    on_each_host([&](const Host& host) {
      EXPECT_LT(rms_difference(filtered(values, size, taps, host), expected), 1e-5);
    });
  }
  EXPECT_EQ((std::array{mirrored(-2, 3), mirrored(-1, 3), mirrored(3, 3), mirrored(7, 3)}),
            (std::array<std::size_t, 4>{1, 0, 2, 1}));
}

TEST(Rows, ProductsHoldForAnyLength) {
  for (const std::size_t length : {0, 3, 16, 1111}) {
    std::vector<float> rising(length);
    for (std::size_t i = 0; i < length; ++i) rising[i] = static_cast<float>(i);
    const std::vector ones(length, 1.0F);
    const auto count = static_cast<double>(length);
    on_each_host([&](const Host& host) {
      const Matrix products =
          row_products(std::array<const float*, 2>{ones.data(), rising.data()}, length, host.backend);
      EXPECT_EQ(products(0, 0), count);
      EXPECT_EQ(products(0, 1), count * (count - 1) / 2);
      EXPECT_NEAR(products(1, 1), count * (count - 1) * (2 * count - 1) / 6, 1e-6 * count * count * count);
    });
  }
}

const Warp kWarp{
    {testing::rotation({1, 2, 3}, 0.1) * Mat3{{{1, 0, 0}, {0.05, 0.9, 0}, {0, 0, 1}}}, {0.7, -0.4, 0.3}},
    1,
    -0.02};

TEST(Sampling, IsExactOnARampAndCountsTheJacobian) {
  const Size size{9, 8, 7};
  const Vec3 rise{2, -3, 5};
  const std::vector<float> ramp = volume_of(size, [&](const Vec3& at) { return 100 + dot(rise, at); });
  const OffResonance field{volume_of(size, [](const Vec3& at) { return 10 * at[1]; }),
                           std::vector(ramp.size(), 10.0F)};
  on_each_host([&](const Host& host) {
    SamplePoints points = points_in(whole({size}), 300);
    finish_points(points, field, size, host.backend);
    Sampled sampled;
    sample_at(points, {ramp, size, {.end = size}}, kWarp, Gradients::with, host.backend, sampled);
    for (std::size_t point = 0; point < points.size(); ++point) {
      const Vec3 place =
          kWarp.affine * points[point] + Vec3{0, -0.2 * std::clamp(points[point][1], 0.0, 7.0), 0};
      const bool is_within = std::ranges::min(place) >= 0 && place[0] <= 8 && place[1] <= 7 && place[2] <= 6;
      ASSERT_EQ(sampled.seen[point], is_within ? 1 : 0);
      if (!is_within) continue;
      ASSERT_NEAR(sampled.values[point], 0.7 * (100 + dot(rise, place)), 1e-3);
      ASSERT_NEAR(sampled.gradient[2][point], 0.7 * dot(rise, column(kWarp.affine.linear, 2)), 1e-3);
    }
  });
}

TEST(Resampling, FollowsACubicAndMarksWhatWasNotSeen) {
  const Size size{27, 24, 23};
  const auto cubic = [](const Vec3& at) {
    return 0.01 * std::pow(at[0] - 12, 3) + 0.1 * at[1] * at[2] + std::pow(at[2] - 9, 2);
  };
  const std::vector<float> values = volume_of(size, cubic);
  on_each_host([&](const Host& host) {
    std::vector<float> moved = values;
    Resampler()({moved, size, {.end = size}}, {kWarp.affine}, {}, moved, host);
    for (std::size_t voxel = 0; voxel < moved.size(); ++voxel) {
      const Vec3 place = kWarp.affine * voxel_coordinates({size}, voxel);
      const double depth = std::min({std::ranges::min(place), 26 - place[0], 23 - place[1], 22 - place[2]});
      ASSERT_EQ(std::isnan(moved[voxel]), depth < 0);
      if (depth <= 7) continue;
      ASSERT_NEAR(moved[voxel], 0.9 * cubic(place), 0.02);
    }
  });
}

TEST(Resampling, AgreesWithTheReferenceOnAnyGridAndKeepsPaddingEmpty) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 8; ++trial) {
    const Size size{2 + random() % 22, 1 + random() % 7, 2 + random() % 5};
    const std::vector<float> values = normal_values(voxels_in(size), random);
    const OffResonance field{normal_values(values.size(), random, 0, 50),
                             normal_values(values.size(), random, 0, 10)};
    const Source source{values, size, {{0, 0, 1}, size}, {99, 99, 99}};
    std::vector<float> expected(values.size()), found(values.size()), still(values.size());
    Resampler()(source, kWarp, field, expected, testing::reference_host());
    testing::on_each_instruction_set([&](const Host& host) {
      Resampler()(source, kWarp, field, found, host);
      EXPECT_LT(rms_difference(found, expected), 1e-5);
      Resampler()(source, {}, {}, still, host);
      const std::size_t area = size[0] * size[1];
      EXPECT_LT(rms_difference(std::span(still).subspan(area), std::span(values).subspan(area)), 1e-4);
      EXPECT_EQ(std::ranges::count(std::span(still).first(area), 0.0F), area);
    });
  }
}

TEST(MutualInformation, FindsAPoseAcrossContrastsOnAnObliqueGrid) {
  const Grid grid = testing::centred_grid({36, 30, 26}, testing::awkward_axes());
  const auto pattern = [](const Vec3& at) {
    return std::sin(at[0] / 5) * std::cos(at[1] / 6) + std::sin(at[2] / 4 + at[0] / 9);
  };
  const Affine truth{testing::rotation({2, -1, 1}, 0.07), {2, -1.5, 1}};
  const std::vector<float> moving = volume_of(
      grid.size, [&](const Vec3& at) { return pattern(inverse(truth) * (grid.voxel_to_world * at)); });
  SamplePoints points = points_in(whole(grid), 4000);
  finish_points(points, {}, grid.size, CpuBackend::simd);
  std::vector<float> fixed;
  fixed.reserve(points.size());
  for (std::size_t point = 0; point < points.size(); ++point)
    fixed.push_back(static_cast<float>(std::cos(1.5 * pattern(grid.voxel_to_world * points[point]) + 0.5)));
  const std::vector ones(fixed.size(), 1.0F);
  const HeadFrame frame(whole(grid));
  const RigidMatch match =
      align_by_information(points, {fixed, ones, ones}, {moving, grid.size, {.end = grid.size}, {-3, -3, -3}},
                           {}, frame, CpuBackend::simd);
  EXPECT_LT(frame.displacement({match.rigid * inverse(truth)}, 0), 0.1);
  EXPECT_GT(match.information, 1);
  EXPECT_LT(norm(rotation_vector(truth.linear) - 0.07 * normalised({2, -1, 1})), 1e-12);
}

}  // namespace
}  // namespace tracta::mri
