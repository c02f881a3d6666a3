#include "tracta/fod.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "mri/fod/axes.hpp"
#include "mri/fod/harmonics.hpp"
#include "support/instruction_sets.hpp"
#include "support/synthetic.hpp"
#include "tracta/error.hpp"

namespace tracta::testing {
namespace {

constexpr double kRootOfSphere = 2 / std::numbers::inv_sqrtpi;
constexpr double kGreyDiffusivity = 0.8e-3;
constexpr double kCsfDiffusivity = 3e-3;

double fibre_signal(double b, double cosine) {
  return 1000 * std::exp(-b * (0.2e-3 + 1.5e-3 * cosine * cosine));
}
double isotropic_signal(double b, double diffusivity) { return 1500 * std::exp(-b * diffusivity); }

struct Voxel {
  /// Their lengths are their shares.
  std::vector<Vec3> fibres;
  double grey = 0;
  double csf = 0;
};

Dwi scan_of(const std::vector<Voxel>& voxels, const std::vector<double>& shells, double noise = 0) {
  std::vector<Gradient> table{{}};
  for (std::size_t shell = 0; shell < shells.size(); ++shell) {
    for (int i = 0; i < 48; ++i) {
      const double z = (i + 0.5) / 48, turn = 2.39996323 * i + static_cast<double>(shell);
      table.push_back(
          {{std::sqrt(1 - z * z) * std::cos(turn), std::sqrt(1 - z * z) * std::sin(turn), z}, shells[shell]});
    }
  }
  const mri::FloatImage scan(centred_grid({voxels.size(), 1, 1}), table.size());
  std::mt19937 random(3);
  std::normal_distribution<double> normal;
  for (std::size_t k = 0; k < table.size(); ++k) {
    const double b = table[k].b;
    for (std::size_t i = 0; i < voxels.size(); ++i) {
      double signal = voxels[i].grey * isotropic_signal(b, kGreyDiffusivity) +
                      voxels[i].csf * isotropic_signal(b, kCsfDiffusivity);
      for (const Vec3& fibre : voxels[i].fibres)
        signal += norm(fibre) * fibre_signal(b, dot(normalised(fibre), table[k].direction));
      scan.volume(k)[i] = static_cast<float>(signal + noise * normal(random));
    }
  }
  return {scan.image, table};
}

/// By the midpoint rule.
std::vector<Response> true_responses(std::vector<double> shells) {
  constexpr int kNodes = 400;
  shells.insert(shells.begin(), 0);
  std::vector<Response> responses(3);
  for (const double b : shells) {
    std::vector<double> terms(5);
    for (unsigned l = 0; l <= (b > 0 ? 8 : 0); l += 2) {
      for (int node = 0; node < kNodes; ++node) {
        const double z = (node + 0.5) / kNodes;
        terms[l / 2] +=
            4 * std::numbers::pi / kNodes * fibre_signal(b, z) * std::sph_legendre(l, 0, std::acos(z));
      }
    }
    responses[0].push_back(terms);
    responses[1].push_back({kRootOfSphere * isotropic_signal(b, kGreyDiffusivity)});
    responses[2].push_back({kRootOfSphere * isotropic_signal(b, kCsfDiffusivity)});
  }
  return responses;
}

std::vector<Voxel> mixed_voxels(std::size_t count) {
  std::mt19937 random(4);
  std::uniform_real_distribution<double> part(-0.4, 0.4);
  std::vector<Voxel> voxels(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t fibre = 0; fibre < i % 4; ++fibre)
      voxels[i].fibres.push_back({part(random), part(random), part(random)});
    voxels[i].grey = std::max(part(random), 0.0);
    voxels[i].csf = std::max(part(random), 0.0);
  }
  return voxels;
}

float value_at(const Image& image, std::size_t voxel, std::size_t volume = 0) {
  return mri::float_samples(image)[volume * image.grid.voxel_count() + voxel];
}

Vec3 peak_at(const Image& peaks, std::size_t voxel, std::size_t rank) {
  return {value_at(peaks, voxel, 3 * rank), value_at(peaks, voxel, 3 * rank + 1),
          value_at(peaks, voxel, 3 * rank + 2)};
}

double degrees_apart(const Vec3& a, const Vec3& b) {
  return std::atan2(norm(cross(a, b)), std::abs(dot(a, b))) * 180 / std::numbers::pi;
}

const std::vector<double> kShells{1000, 3000};
const Vec3 kFirstFibre = rotation({1, 2, 3}, 0.8) * Vec3{1, 0, 0};
const Vec3 kSecondFibre = rotation({1, 2, 3}, 0.8) * Vec3{std::cos(1.2), std::sin(1.2), 0};

/// Of bundles whose fibres are spread as the eighth power of a cosine, which degree 8 holds exactly.
double spread_amplitude(const std::vector<Vec3>& bundles, const Vec3& axis) {
  double amplitude = 0;
  for (const Vec3& bundle : bundles) amplitude += norm(bundle) * std::pow(dot(normalised(bundle), axis), 8);
  return 9 / (4 * std::numbers::pi) * amplitude;
}

std::vector<Vec3> spread_fibres(const std::vector<Vec3>& bundles) {
  std::vector<Vec3> fibres;
  for (const Vec3& axis : mri::even_axes())
    fibres.push_back(4 * std::numbers::pi / 300 * spread_amplitude(bundles, axis) * axis);
  return fibres;
}

TEST(Deconvolution, FindsACrossingAndItsTissues) {
  const std::vector<Vec3> crossing{0.6 * kFirstFibre, 0.4 * kSecondFibre};
  const Dwi scan = scan_of(
      {{spread_fibres(crossing)}, {spread_fibres({0.5 * kFirstFibre}), 0.3, 0.2}, {{}, 0, 1}}, kShells);
  const std::vector<Response> responses = true_responses(kShells);
  const Matrix on_axes = mri::harmonic_matrix(mri::even_axes(), 8);
  on_each_host([&](const Host& host) {
    for (const FodMethod method : {FodMethod::csd, FodMethod::msmt}) {
      const FodResult fit = fit_fods(scan, {.method = method, .responses = responses}, host.execution);
      std::vector<double> fod(45);
      for (std::size_t term = 0; term < fod.size(); ++term) fod[term] = value_at(fit.fod, 0, term);
      const std::vector<double> amplitudes = on_axes * fod;
      double worst = 0;
      for (std::size_t axis = 0; axis < amplitudes.size(); ++axis)
        worst =
            std::max(worst, std::abs(amplitudes[axis] - spread_amplitude(crossing, mri::even_axes()[axis])));
      EXPECT_LT(worst, 0.02);
      const Image peaks = fod_peaks(fit.fod, host.execution);
      EXPECT_LT(degrees_apart(peak_at(peaks, 0, 0), kFirstFibre), 1);
      EXPECT_LT(degrees_apart(peak_at(peaks, 0, 1), kSecondFibre), 1);
      EXPECT_LT(norm(peak_at(peaks, 0, 2)), 0.02);
      if (method == FodMethod::csd) continue;
      EXPECT_NEAR(kRootOfSphere * value_at(fit.tissues[0], 1), 0.3, 0.005);
      EXPECT_NEAR(kRootOfSphere * value_at(fit.tissues[1], 1), 0.2, 0.005);
      EXPECT_NEAR(kRootOfSphere * value_at(fit.tissues[1], 2), 1, 1e-3);
      EXPECT_NEAR(value_at(fit.fod, 2), 0, 1e-3);
    }
  });
}

TEST(Deconvolution, AgreesWithTheReferenceOnNoisyVoxels) {
  const Dwi scan = scan_of(mixed_voxels(19), kShells, 20);
  const std::vector<Response> all = true_responses(kShells);
  // Their number fills no whole word of signs and no whole panel.
  std::vector<Vec3> directions;
  for (std::size_t i = 0; i < 300; i += 1 + i % 3 / 2) directions.push_back(mri::even_axes()[i]);
  directions.resize(197);
  const std::vector<FodOptions> cases{{.method = FodMethod::csd, .responses = all},
                                      {.method = FodMethod::csd, .responses = all, .directions = directions},
                                      {.responses = all},
                                      {.responses = {all[0], all[2]}, .directions = directions},
                                      {.responses = {all[0]}}};
  for (const FodOptions& options : cases) {
    const FodResult expected = fit_fods(scan, options, reference_host().execution);
    on_each_instruction_set([&](const Host& host) {
      const FodResult fit = fit_fods(scan, options, host.execution);
      const double tolerance = fit.method == FodMethod::csd ? 2e-6 : 1e-4;
      EXPECT_LT(rms_difference(mri::float_samples(fit.fod), mri::float_samples(expected.fod)), tolerance);
      ASSERT_EQ(fit.tissues.size(), expected.tissues.size());
      for (std::size_t i = 0; i < fit.tissues.size(); ++i)
        EXPECT_LT(rms_difference(mri::float_samples(fit.tissues[i]), mri::float_samples(expected.tissues[i])),
                  tolerance);
    });
  }
}

TEST(Deconvolution, GivesAVoxelTheSameBitsWhateverItsNeighbours) {
  const Dwi scan = scan_of(mixed_voxels(37), kShells, 20);
  const mri::FloatImage spoilt(scan.image.grid, scan.image.volumes);
  std::ranges::copy(mri::float_samples(scan.image), spoilt.values.begin());
  const std::size_t last = scan.image.volumes - 1;
  spoilt.volume(last)[1] = NAN;
  spoilt.volume(last)[4] = -INFINITY;
  for (std::size_t k = 0; k <= last; ++k) spoilt.volume(k)[6] = 0;
  auto mask = std::make_shared<Mask>(Mask{scan.image.grid, std::vector<std::uint8_t>(37, 1)});
  mask->inside[2] = 0;
  const std::vector<Response> responses = true_responses(kShells);
  on_each_instruction_set([&](const Host& host) {
    for (const FodMethod method : {FodMethod::csd, FodMethod::msmt}) {
      const FodResult whole = fit_fods(scan, {.method = method, .responses = responses}, host.execution);
      const FodResult fit =
          fit_fods({spoilt.image, scan.gradients}, {.method = method, .responses = responses, .mask = mask},
                   host.execution);
      EXPECT_EQ(fit.voxels_unfit, 2);
      const std::array<std::array<Image, 2>, 2> pairs{
          {{whole.fod, fit.fod}, {fod_peaks(whole.fod, host.execution), fod_peaks(fit.fod, host.execution)}}};
      for (const auto& [expected, found] : pairs) {
        for (std::size_t voxel = 0; voxel < 37; ++voxel) {
          const bool is_empty = voxel == 1 || voxel == 2 || voxel == 4 || voxel == 6;
          for (std::size_t k = 0; k < found.volumes; ++k)
            ASSERT_EQ(value_at(found, voxel, k), is_empty ? 0 : value_at(expected, voxel, k));
        }
      }
    }
  });
}

TEST(Peaks, OfATruncatedSpikeAreItsAxisAndItsHeight) {
  for (const std::size_t degree : {2, 6, 8, 16}) {
    const Matrix spike = mri::harmonic_matrix({&kFirstFibre, 1}, degree);
    const mri::FloatImage fods(centred_grid({4, 1, 1}), spike.columns());
    for (std::size_t term = 0; term < spike.columns(); ++term) {
      const auto value = static_cast<float>(spike(0, term));
      std::ranges::copy(std::array{value, 1e20F * value, term == 0 ? 1.0F : 0.0F, term == 3 ? NAN : value},
                        fods.volume(term).begin());
    }
    // By the addition theorem.
    const double height = static_cast<double>(spike.columns()) / (4 * std::numbers::pi);
    on_each_host([&](const Host& host) {
      const Image peaks = fod_peaks(fods.image, host.execution);
      EXPECT_LT(degrees_apart(peak_at(peaks, 0, 0), kFirstFibre), 0.01);
      EXPECT_NEAR(norm(peak_at(peaks, 0, 0)) / height, 1, 1e-4);
      EXPECT_NEAR(norm(peak_at(peaks, 1, 0)) / height / 1e20, 1, 1e-4);
      EXPECT_EQ(peak_at(peaks, 2, 0), Vec3{});
      EXPECT_EQ(peak_at(peaks, 3, 0), Vec3{});
    });
  }
}

TEST(Peaks, AgreeWithTheReference) {
  const Image fods =
      fit_fods(scan_of(mixed_voxels(24), kShells, 20),
               {.method = FodMethod::csd, .responses = true_responses(kShells)}, {.device = "cpu"})
          .fod;
  const Image expected = fod_peaks(fods, reference_host().execution);
  on_each_instruction_set([&](const Host& host) {
    EXPECT_LT(
        rms_difference(mri::float_samples(fod_peaks(fods, host.execution)), mri::float_samples(expected)),
        2e-5);
  });
}

TEST(Responses, AreThoseOfThePureTissues) {
  std::vector<Voxel> voxels = mixed_voxels(130);
  for (std::size_t i = 0; i < voxels.size(); ++i) {
    const Vec3 axis = mri::even_axes()[2 * i];
    voxels[i] = i % 3 == 0 ? Voxel{{axis}} : Voxel{{0.7 * axis, 0.3 * normalised(cross(axis, {1, 2, 3}))}};
  }
  voxels.resize(220, {{}, 1, 0});
  voxels.resize(230, {{}, 0.5, 0.5});
  voxels.resize(270, {{}, 0, 1});
  const Dwi scan = scan_of(voxels, {1000}, 1);
  const std::vector<Response> truth = true_responses({1000});
  const Mask everywhere{scan.image.grid, std::vector<std::uint8_t>(voxels.size(), 1)};
  on_each_host([&](const Host& host) {
    const std::vector<Response> found = estimate_responses(scan, everywhere, host.execution);
    ASSERT_EQ(found.size(), 3);
    for (std::size_t tissue = 0; tissue < 3; ++tissue) {
      for (std::size_t shell = 0; shell < 2; ++shell) {
        for (std::size_t term = 0; term < truth[tissue][shell].size(); ++term)
          EXPECT_NEAR(found[tissue][shell][term], truth[tissue][shell][term], 5);
      }
    }
  });
  Mask few = everywhere;
  std::fill_n(few.inside.begin(), 60, 0);
  EXPECT_THROW(estimate_responses(scan, few), Error);
}

}  // namespace
}  // namespace tracta::testing
