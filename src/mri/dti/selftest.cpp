#include "mri/dti/selftest.hpp"

#include <algorithm>
#include <numbers>

#include "base/core/memory.hpp"
#include "base/math/algebra.hpp"
#include "base/math/random.hpp"
#include "mri/volume/samples.hpp"
#include "tracta/dti.hpp"

namespace tracta::mri {
namespace {

/// In mm²/s.
constexpr Vec3 kTestEigenvalues{1.7e-3, 0.5e-3, 0.2e-3};
constexpr double kTestFa = 0.770934;
constexpr double kTestMd = 0.8e-3;
constexpr double kTestS0 = 20'000;

/// One of `count` directions that spiral evenly over a hemisphere.
Vec3 spiral_direction(std::size_t index, std::size_t count) {
  const double z = (static_cast<double>(index % count) + 0.5) / static_cast<double>(count);
  const double turn = static_cast<double>(index % count) * 2 * std::numbers::pi / (std::numbers::phi + 1);
  return {std::sqrt(1 - z * z) * std::cos(turn), std::sqrt(1 - z * z) * std::sin(turn), z};
}

/// The tensors repeat after this many voxels.
constexpr std::size_t kTestPeriod = 331;

/// By rows.
Mat3 test_eigenvectors(std::size_t voxel) {
  const Vec3 first = spiral_direction(voxel, kTestPeriod);
  const Vec3 second = normalised(cross(first, {1, 2, -3}));
  return {first, second, cross(first, second)};
}

/// One volume at b=0 and the rest at 1000. `noise` is the largest relative error of a sample.
template <class Sample>
Dwi test_scan(const Grid& grid, std::size_t volumes, double noise, bool with_gaps) {
  const std::size_t voxels = grid.voxel_count();
  const auto samples = allocate_zeroed<Sample>(voxels * volumes);
  Dwi dwi{{grid, volumes, std::is_same_v<Sample, float> ? SampleType::float32 : SampleType::int16, samples}};
  for (std::size_t volume = 0; volume < volumes; ++volume) {
    const Gradient gradient =
        volume == 0 ? Gradient{} : Gradient{spiral_direction(volume, volumes - 1), 1000};
    dwi.gradients.push_back(gradient);
    std::array<Sample, kTestPeriod> period{};
    for (std::size_t voxel = 0; voxel < kTestPeriod; ++voxel) {
      if (with_gaps && volume > 0 && voxel % (2 * volumes) == volume) continue;
      const Vec3 g = test_eigenvectors(voxel) * gradient.direction;
      const double diffusivity = dot(kTestEigenvalues, {g[0] * g[0], g[1] * g[1], g[2] * g[2]});
      const double error = noise * (2 * unit_interval(random_words(volume, voxel)[0]) - 1);
      period[voxel] = static_cast<Sample>(kTestS0 * std::exp(-gradient.b * diffusivity) * (1 + error));
    }
    for (std::size_t first = 0; first < voxels; first += kTestPeriod) {
      std::copy_n(period.begin(), std::min(kTestPeriod, voxels - first),
                  samples.get() + volume * voxels + first);
    }
  }
  return dwi;
}

template <class Sample>
double test_fit_error(FitMethod method, const Execution& execution) {
  const Dwi dwi = test_scan<Sample>({.size = {kTestPeriod, 1, 1}}, 13, 0, true);
  const FitResult fit =
      fit_tensors(dwi, {.method = method, .maps = {Map::fa, Map::md, Map::s0, Map::v1}}, execution);
  double error = 0;
  for (std::size_t voxel = 0; voxel < kTestPeriod; ++voxel) {
    const auto value = [&](Map map, std::size_t volume = 0) {
      return float_samples(fit.maps.at(map))[volume * kTestPeriod + voxel];
    };
    const Vec3 v1{value(Map::v1, 0), value(Map::v1, 1), value(Map::v1, 2)};
    for (const double each :
         {value(Map::fa) - kTestFa, value(Map::md) / kTestMd - 1, value(Map::s0) / kTestS0 - 1, norm(v1) - 1,
          norm(cross(v1, test_eigenvectors(voxel)[0]))}) {
      error = worse(error, std::abs(each));
    }
  }
  return error;
}

/// Diffusivities are in µm²/ms, so that one tolerance serves every map. An eigenvector has no sign.
void append_maps(BenchmarkOutput& output, const FitResult& fit) {
  for (const auto& [map, image] : fit.maps) {
    for (const float value : float_samples(image))
      output.push_back(map == Map::fa || map == Map::v1 ? std::abs(value) : 1e3F * value);
  }
}

Benchmark fit_benchmark(const std::string& method_name, FitMethod method) {
  constexpr std::size_t kSlab = 256 * 64;
  const auto prepare = [method](std::uint64_t voxels, const Execution& execution) -> BenchmarkJob {
    const Dwi dwi = test_scan<std::int16_t>({.size = {256, 64, voxels / kSlab}}, 59, 0.05, false);
    return [=](BenchmarkOutput* output) {
      const FitResult fit =
          fit_tensors(dwi, {.method = method, .maps = {Map::fa, Map::md, Map::v1, Map::tensor}}, execution);
      if (output != nullptr) append_maps(*output, fit);
      return fit.voxels_fitted;
    };
  };
  return {.name = "Fit by " + method_name + ", from 59 int16 volumes to fa,md,v1,tensor",
          .size_unit = "voxels",
          .work_unit = "voxels",
          .sizes = {kSlab, 8 * kSlab, 64 * kSlab, 256 * 256 * 81},
          .prepare = prepare,
          .tolerance = 1e-3};
}

}  // namespace

SelfTests fit_selftests() {
  return {"dti",
          {{"fit by ols, floats", 5e-5, std::bind_front(test_fit_error<float>, FitMethod::ols)},
           {"fit by wls, floats", 5e-5, std::bind_front(test_fit_error<float>, FitMethod::wls)},
           {"fit by iwls, floats", 5e-5, std::bind_front(test_fit_error<float>, FitMethod::iwls)},
           {"fit by iwls, int16", 1e-3, std::bind_front(test_fit_error<std::int16_t>, FitMethod::iwls)}},
          {fit_benchmark("ols", FitMethod::ols), fit_benchmark("iwls", FitMethod::iwls)}};
}

}  // namespace tracta::mri
