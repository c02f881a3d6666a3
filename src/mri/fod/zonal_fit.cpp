#include "mri/fod/zonal_fit.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "base/math/algebra.hpp"
#include "base/math/cone_least_squares.hpp"
#include "mri/volume/samples.hpp"

namespace tracta::mri {
namespace {

constexpr std::size_t kZonalTerms = 6;

/// The harmonics of order 0 and even degree, at this cosine from their axis.
std::array<double, kZonalTerms> zonal_at(double cosine) {
  std::array<double, kZonalTerms> values{};
  double before = 0;
  double legendre = 1;
  for (std::size_t degree = 0; degree < 2 * kZonalTerms; ++degree) {
    const auto l = static_cast<double>(degree);
    if (degree % 2 == 0) values.at(degree / 2) = legendre * std::sqrt((2 * l + 1) / (4 * std::numbers::pi));
    const double next = ((2 * l + 1) * cosine * legendre - l * before) / (l + 1);
    before = legendre;
    legendre = next;
  }
  return values;
}

/// The amplitude on the axis, and its rise with each degree from there.
Matrix rising_amplitudes() {
  constexpr std::size_t kDegrees = 90;
  Matrix rises(kDegrees + 1, kZonalTerms);
  std::array<double, kZonalTerms> before{};
  for (std::size_t angle = 0; angle <= kDegrees; ++angle) {
    const auto values = zonal_at(std::cos(static_cast<double>(angle) * std::numbers::pi / 180));
    for (std::size_t term = 0; term < kZonalTerms; ++term) rises(angle, term) = values[term] - before[term];
    before = values;
  }
  return rises;
}

double sample_of(const Image& image, std::size_t volume, std::size_t voxel) {
  double sample = 0;
  read_samples(image, volume * image.grid.voxel_count() + voxel, std::span(&sample, 1));
  return sample;
}

}  // namespace

Response isotropic_response(const Dwi& dwi, std::span<const Shell> shells, const Voxels& voxels) {
  Response response;
  for (const Shell& shell : shells) {
    double sum = 0;
    for (const std::size_t volume : shell.volumes) {
      for (const std::size_t voxel : voxels) sum += sample_of(dwi.image, volume, voxel);
    }
    response.push_back({sum / static_cast<double>(shell.volumes.size() * voxels.size()) / zonal_at(1)[0]});
  }
  return response;
}

Response fibre_response(const Dwi& dwi, std::span<const Shell> shells, const Voxels& voxels,
                        const Image& axes) {
  std::vector<Vec3> fibres;
  for (const std::size_t voxel : voxels)
    fibres.push_back({sample_of(axes, 0, voxel), sample_of(axes, 1, voxel), sample_of(axes, 2, voxel)});
  const Matrix rises = rising_amplitudes();
  Response response;
  for (const Shell& shell : shells) {
    if (shell.b == 0) {
      response.push_back(isotropic_response(dwi, {&shell, 1}, voxels).front());
      response.back().resize(kZonalTerms);
      continue;
    }
    Matrix normal(kZonalTerms, kZonalTerms);
    std::array<double, kZonalTerms> right{};
    for (const std::size_t volume : shell.volumes) {
      for (std::size_t i = 0; i < voxels.size(); ++i) {
        const auto values = zonal_at(dot(fibres[i], dwi.gradients[volume].direction));
        const double sample = sample_of(dwi.image, volume, voxels[i]);
        for (std::size_t row = 0; row < kZonalTerms; ++row) {
          right[row] += values[row] * sample;
          for (std::size_t column = 0; column < kZonalTerms; ++column)
            normal(row, column) += values[row] * values[column];
        }
      }
    }
    // Parallel fibres under few directions may not determine every term.
    const double ridge = 1e-10 * normal(0, 0);
    for (std::size_t term = 0; term < kZonalTerms; ++term) normal(term, term) += ridge;
    response.push_back(ConeLeastSquares(normal, rises).solve(right));
  }
  return response;
}

}  // namespace tracta::mri
