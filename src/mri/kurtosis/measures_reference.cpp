// The maps in plain double precision. Along a unit vector n the kurtosis is K(n) = MD²·W(n) / D(n)². MK is
// its mean over the sphere, AK its value along the first eigenvector, and RK its mean around that (Tabesh and
// others, 2011). KFA is that of Glenn and others (2015).
#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "base/math/symmetric3.hpp"
#include "mri/kurtosis/backends.hpp"

namespace tracta::mri {
namespace {

using KurtosisTensor = std::array<double, kKurtosisTerms>;

double quartic_form(const KurtosisTensor& w, const Vec3& n) {
  double sum = 0;
  for (std::size_t term = 0; term < w.size(); ++term) {
    const auto [i, j, k, l] = kQuarticTerms[term].axes;
    sum += kQuarticTerms[term].copies * w[term] * n[i] * n[j] * n[k] * n[l];
  }
  return sum;
}

/// The components W_iijj in the eigenvectors' axes. The others average to 0 in every map.
Mat3 even_components(const KurtosisTensor& w, const std::array<Vec3, 3>& axes) {
  Mat3 even{};
  for (std::size_t i = 0; i < 3; ++i) {
    for (std::size_t j = 0; j < 3; ++j) {
      even[i][j] = (quartic_form(w, axes[i] + axes[j]) + quartic_form(w, axes[i] - axes[j]) -
                    2 * quartic_form(w, axes[i]) - 2 * quartic_form(w, axes[j])) /
                   12;
    }
  }
  return even;
}

/// The mean of K around the cone of directions at this cosine to the first eigenvector. The eigenvalues are
/// in units of MD.
double mean_around_cone(const Mat3& w, const Vec3& eigenvalues, double cosine) {
  const double along = cosine * cosine;
  const double across = 1 - along;
  // At the azimuth φ, D(n) = p²·cos²φ + q²·sin²φ. Below are the means of cos⁴φ, sin⁴φ and cos²φ·sin²φ over
  // D².
  const double p = std::sqrt(along * eigenvalues[0] + across * eigenvalues[1]);
  const double q = std::sqrt(along * eigenvalues[0] + across * eigenvalues[2]);
  const double divisor = 2 * (p + q) * (p + q);
  const double cosines = (2 * p + q) / (p * p * p * divisor);
  const double sines = (2 * q + p) / (q * q * q * divisor);
  const double mixed = 1 / (p * q * divisor);
  return along * along * w[0][0] * (cosines + sines + 2 * mixed) +
         6 * along * across * (w[0][1] * (cosines + mixed) + w[0][2] * (sines + mixed)) +
         across * across * (w[1][1] * cosines + w[2][2] * sines + 6 * w[1][2] * mixed);
}

/// Simpson's rule over the cosine. Its steps are finest at 0, where K peaks if an eigenvalue is small.
double mean_over_sphere(const Mat3& w, const Vec3& eigenvalues) {
  constexpr int kSteps = 200;
  double sum = 0;
  for (int step = 1; step <= kSteps; ++step) {
    const double root = static_cast<double>(step) / kSteps;
    const double weight = step == kSteps ? 1 : step % 2 == 1 ? 4 : 2;
    sum += weight * 3 * root * root * mean_around_cone(w, eigenvalues, root * root * root);
  }
  return sum / (3 * kSteps);
}

double kurtosis_anisotropy(const KurtosisTensor& w) {
  const double mean = (w[0] + w[1] + w[2] + 2 * (w[9] + w[10] + w[11])) / 5;
  if (mean <= kMinMeanForKfa) return 0;
  double squares = 0;
  double deviations = 0;
  for (std::size_t term = 0; term < w.size(); ++term) {
    const int copies = kQuarticTerms[term].copies;
    const double isotropic = copies == 1 ? mean : copies == 6 ? mean / 3 : 0;
    squares += copies * w[term] * w[term];
    deviations += copies * std::pow(w[term] - isotropic, 2);
  }
  return std::sqrt(deviations / squares);
}

}  // namespace

std::size_t measure_kurtosis_reference(const VoxelBlock& block) {
  std::size_t positive = 0;
  for (std::size_t voxel = 0; voxel < block.voxels; ++voxel) {
    Tensor d{};
    KurtosisTensor w{};
    for (std::size_t i = 0; i < d.size(); ++i) d[i] = block.output(i)[voxel];
    for (std::size_t i = 0; i < w.size(); ++i) w[i] = block.output(kDiffusionTerms + i)[voxel];
    block.output(kKfaRow)[voxel] = static_cast<float>(kurtosis_anisotropy(w));

    const EigenSystem system = eigen_system(d);
    if (system.values[2] <= kMinKurtosisEigenvalue) continue;
    ++positive;
    const Vec3 eigenvalues = 3 / (d[0] + d[1] + d[2]) * system.values;
    const Mat3 even = even_components(w, system.vectors);
    const auto put = [&](std::size_t row, double kurtosis) {
      block.output(row)[voxel] =
          static_cast<float>(std::clamp<double>(kurtosis, kLeastKurtosis, kMostKurtosis));
    };
    put(kMkRow, mean_over_sphere(even, eigenvalues));
    put(kAkRow, mean_around_cone(even, eigenvalues, 1));
    put(kRkRow, mean_around_cone(even, eigenvalues, 0));
  }
  return positive;
}

}  // namespace tracta::mri
