#include <algorithm>
#include <numbers>

#include "base/math/algebra.hpp"
#include "base/math/statistics.hpp"
#include "mri/preprocess/denoise.hpp"
#include "mri/preprocess/field_solver.hpp"
#include "mri/preprocess/noise_map.hpp"
#include "mri/preprocess/unring.hpp"
#include "support/instruction_sets.hpp"

namespace tracta::mri {
namespace {

using testing::normal_values;
using testing::on_each_host;
using testing::on_each_instruction_set;
using testing::rms_difference;

std::vector<float> denoised(std::vector<float> values, const Size& size, std::span<const float> noise,
                            const Host& host) {
  denoise({size, values}, noise, host);
  return values;
}

TEST(Denoising, ShrinksComponentsByTheirClosedForm) {
  // One patch, whose two components are exactly as strong as each other, or not, and whose third is too weak.
  constexpr std::size_t kVolumes = 20;
  for (const double second : {3.0, 2.0}) {
    const std::array strengths{3.0, second, 1.3};
    const auto patch = [&](bool is_shrunk) {
      std::vector<float> values(125 * kVolumes, 50);
      for (std::size_t k = 0; k < 3; ++k) {
        const double beta = kVolumes / 124.0, y = strengths[k];
        const double kept = !is_shrunk ? y
                            : k == 2   ? 0
                                       : std::sqrt(std::pow(y * y - beta - 1, 2) - 4 * beta) / y;
        const auto wave = [&](std::size_t index, double count) {
          return std::sqrt(2 / count) *
                 std::cos(2 * std::numbers::pi * static_cast<double>((k + 1) * index) / count);
        };
        for (std::size_t i = 0; i < values.size(); ++i)
          values[i] +=
              static_cast<float>(2 * std::sqrt(124) * kept * wave(i % 125, 125) * wave(i / 125, kVolumes));
      }
      return values;
    };
    on_each_host([&](const Host& host) {
      EXPECT_LT(rms_difference(denoised(patch(false), {5, 5, 5}, std::vector(125, 2.0F), host), patch(true)),
                1e-4);
    });
  }
}

TEST(Denoising, AgreesWithTheReferenceForAnyShapeRankAndHoles) {
  std::mt19937 random(3);
  for (const std::size_t volumes : {1, 2, 7, 16, 21, 49, 130}) {
    const Size size{volumes > 40 ? 6 : 5 + random() % 30, 1 + random() % 12, 1 + random() % 9};
    const std::size_t voxels = voxels_in(size);
    std::vector<float> values = normal_values(voxels * volumes, random, 100), noise(voxels, 1);
    for (std::size_t k = 0; k < std::min<std::size_t>(volumes, 20); ++k) {
      const std::vector<float> across =
                                   normal_values(voxels, random, 0, 60.0F / static_cast<float>(1 + k * k)),
                               along = normal_values(volumes, random);
      for (std::size_t i = 0; i < values.size(); ++i) values[i] += across[i % voxels] * along[i / voxels];
    }
    for (std::size_t voxel = 0; voxel < voxels; voxel += 1 + random() % 9) noise[voxel] = 0;
    const std::vector<float> expected = denoised(values, size, noise, testing::reference_host());
    EXPECT_EQ(expected[0], values[0]);
    on_each_instruction_set(
        [&](const Host& host) {
          EXPECT_LT(rms_difference(denoised(values, size, noise, host), expected), 0.01) << volumes;
        },
        2);
  }
}

TEST(Denoising, LeavesWhatHasNoNoiseToSpeakOf) {
  std::mt19937 random(4);
  const std::vector<float> values = normal_values(150 * 9, random, 0, 1e6F);
  on_each_host([&](const Host& host) {
    EXPECT_LT(rms_difference(denoised(values, {6, 5, 5}, std::vector(150, 1e-3F), host), values), 1);
  });
}

TEST(Denoising, PatchesHoldNoFewerVoxelsThanVolumes) {
  EXPECT_EQ(patch_size({80, 80, 40}, 125), (Size{5, 5, 5}));
  EXPECT_EQ(patch_size({80, 80, 40}, 126), (Size{7, 7, 7}));
  EXPECT_EQ(patch_size({80, 80, 2}, 30), (Size{9, 9, 2}));
}

std::vector<Gradient> spiral(std::size_t count, std::size_t repeats = 1) {
  std::vector<Gradient> gradients(1);
  for (std::size_t k = 0; k < count * repeats; ++k) {
    const auto turn = static_cast<double>(k % count);
    const double z = (turn + 0.5) / static_cast<double>(count), ring = std::sqrt(1 - z * z);
    gradients.push_back({{ring * std::cos(2.4 * turn), ring * std::sin(2.4 * turn), z}, 1000});
  }
  return gradients;
}

TEST(NoiseMap, FindsRicianNoiseBeneathATensorAndBesideZeros) {
  EXPECT_FALSE(shows_noise(spiral(7)));
  const Size size{20, 18, 12};
  const std::size_t voxels = voxels_in(size);
  for (const auto& [gradients, signal] :
       {std::pair{spiral(12), 400.0}, {spiral(6, 2), 400.0}, {spiral(30), 25.0}}) {
    std::mt19937 random(5);
    const std::vector<float> real = normal_values(voxels * gradients.size(), random, 0, 10),
                             imaginary = normal_values(real.size(), random, 0, 10);
    std::vector<float> values(real.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double along = gradients[i / voxels].direction[i % 3];
      values[i] =
          i % size[0] < 4
              ? 0
              : std::hypot(static_cast<float>(signal * (1 - 0.4 * along * along)) + real[i], imaginary[i]);
    }
    on_each_host([&, &gradients = gradients](const Host& host) {
      const std::vector<float> noise = noise_map({size, values}, gradients, host);
      std::vector<double> beside;
      for (std::size_t first = 0; first < voxels; first += size[0]) beside.push_back(noise[first + 4]);
      EXPECT_EQ(noise[3], 0);
      EXPECT_NEAR(median_of(beside), 10, 0.8);
      EXPECT_NEAR(median_of({noise.begin(), noise.end()}), 10, 0.5);
    });
  }
}

TEST(Unringing, FlattensTheRipplesOfACutSpectrum) {
  // A box from 10.5 to 30.5, of its first 24 harmonics, whose samples fall on the crests of the ripples.
  const Size size{48, 12, 1};
  std::vector<float> ringing(voxels_in(size));
  for (std::size_t voxel = 0; voxel < ringing.size(); ++voxel) {
    double sum = 21.0 / 48;
    for (int k = 1; k < 24; ++k) {
      const double turn = 2 * std::numbers::pi * k / 48;
      sum += 2 * std::sin(turn * 10.5 - turn / 2) / (turn * 48) * 2 *
             std::cos(turn * (static_cast<double>(voxel % 48) - 20));
    }
    ringing[voxel] = static_cast<float>(sum);
  }
  const auto ripple = [](const std::vector<float>& values) {
    return std::abs(values[13] - values[14]) + std::abs(values[14] - values[15]);
  };
  ASSERT_GT(ripple(ringing), 0.08);
  on_each_host([&](const Host& host) {
    std::vector<float> values = ringing;
    unring({size, values}, 2, host);
    EXPECT_LT(ripple(values), ripple(ringing) / 8);
  });
}

TEST(Unringing, AgreesWithTheReferenceForAnySizeAndSliceAxis) {
  std::mt19937 random(6);
  for (std::size_t trial = 0; trial < 6; ++trial) {
    Size size{10 + random() % 9, 10 + random() % 9, 10 + random() % 9};
    size[trial % 3] = 1 + random() % 4;
    const std::vector<float> values = normal_values(2 * voxels_in(size), random);
    std::vector<float> expected = values;
    unring({size, expected}, trial % 3, testing::reference_host());
    on_each_instruction_set(
        [&](const Host& host) {
          std::vector<float> found = values;
          unring({size, found}, trial % 3, host);
          // Where two shifts all but tie, rounding may choose the other.
          std::size_t differing = 0;
          for (std::size_t i = 0; i < found.size(); ++i)
            differing += std::abs(found[i] - expected[i]) < 1e-4 ? 0 : 1;
          EXPECT_LE(differing, 1 + found.size() / 500);
        },
        2);
  }
}

TEST(FieldSolver, FindsAKnownShiftUnderUnequalReadouts) {
  const Size size{7, 5, 45};
  const auto shift = [](double place) { return 3 * std::exp(-std::pow((place - 22) / 12, 2)); };
  OpposedPair pair{size, {3, 3, 3}, {}, {-1.2F, 0.8F}};
  for (std::size_t image = 0; image < 2; ++image) {
    pair.images[image].resize(voxels_in(size));
    // Fine parcels of signal are dropped into the voxels to which the shift takes them.
    for (int parcel = 600; parcel < 3900; ++parcel) {
      const double place = (parcel + 0.5) / 100, signal = (150 + 90 * std::sin(place * 0.9)) / 100;
      const auto voxel = static_cast<std::size_t>(place + pair.shares[image] * shift(place));
      for (std::size_t line = 0; line < 35; ++line)
        pair.images[image][voxel * 35 + line] += static_cast<float>(signal);
    }
  }
  const std::vector<float> found = solve_shift(pair, false, testing::reference_host());
  for (std::size_t face = 8; face < 38; ++face)
    EXPECT_NEAR(found[face * 35 + 17], shift(static_cast<double>(face)), 0.1) << face;
}

TEST(FieldSolver, FoldsNoImageWhateverTheyHold) {
  std::mt19937 random(7);
  OpposedPair pair{{3, 2, 13}, {2, 2, 2}, {normal_values(78, random, 0, 200), std::vector<float>(78)}};
  for (float& value : pair.images[0]) value = std::max(value, 0.0F);
  const std::vector<float> shift = solve_shift(pair, false, testing::reference_host());
  for (std::size_t face = 6; face < shift.size(); ++face)
    EXPECT_LT(std::abs(shift[face] - shift[face - 6]), 0.96);
}

}  // namespace
}  // namespace tracta::mri
