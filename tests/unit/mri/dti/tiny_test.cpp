// Every path through the fit's kernels, on so few voxels that Oclgrind can run them.
#include <gtest/gtest.h>

#include "mri/dti/measures.hpp"
#include "support/backends.hpp"
#include "support/synthetic.hpp"

namespace tracta::mri {
namespace {

/// Of five voxels: one plain, one with a gap, one with very uneven weights, one empty and one masked out.
template <class Sample>
Dwi tiny_scan(SampleType type) {
  const std::vector<Vec3> directions{{},        {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 0},
                                     {1, 0, 1}, {0, 1, 1}, {1, 1, 1}, {1, -1, 0}};
  const auto samples = std::make_shared<std::vector<Sample>>();
  Dwi dwi;
  for (const Vec3& direction : directions) {
    const auto k = static_cast<int>(dwi.gradients.size());
    dwi.gradients.push_back({normalised(direction), k == 0 ? 0.0 : 1000.0});
    const int plain = k == 0 ? 1000 : 300 + 37 * k;
    for (const int value : {plain, k == 7 ? -4 : plain, k == 0 ? 30 : 20 * plain, 0, plain}) {
      samples->push_back(static_cast<Sample>(value));
    }
  }
  dwi.image = {{.size = {5, 1, 1}}, directions.size(), type, {samples, samples->data()}};
  return dwi;
}

class TinyFit : public testing::BackendTest {
 protected:
  static void expect_the_reference(const Dwi& dwi, FitOptions options) {
    options.mask = std::make_shared<Mask>(Mask{dwi.image.grid, {1, 1, 1, 1, 0}});
    const FitResult found = fit_tensors(dwi, options, execution());
    EXPECT_EQ(found.voxels_fitted, 3);
    for (const auto& [map, image] : fit_tensors(dwi, options, {.device = "reference"}).maps) {
      const std::span<const float> expected = float_samples(image);
      const float scale = std::max(std::ranges::max(expected), -std::ranges::min(expected));
      for (std::size_t i = 0; i < expected.size(); ++i) {
        EXPECT_NEAR(float_samples(found.maps.at(map))[i], expected[i], 1e-3 * scale)
            << kMapNames[static_cast<std::size_t>(map)] << " " << i;
      }
    }
  }
};

TEST_P(TinyFit, GivesEveryMapFromWords) {
  FitOptions options{.maps = {}};
  for (std::size_t map = 0; map < kMapNames.size(); ++map) options.maps.push_back(static_cast<Map>(map));
  expect_the_reference(tiny_scan<std::int16_t>(SampleType::int16), options);
}

TEST_P(TinyFit, GivesSomeMapsFromFloats) {
  expect_the_reference(tiny_scan<float>(SampleType::float32),
                       {.method = FitMethod::ols, .maps = {Map::v1, Map::md}});
}

TRACTA_TEST_ON_EVERY_BACKEND(TinyFit);

}  // namespace
}  // namespace tracta::mri
