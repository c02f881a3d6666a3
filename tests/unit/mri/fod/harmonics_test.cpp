#include "mri/fod/harmonics.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>

#include "mri/fod/axes.hpp"
#include "mri/fod/polynomial.hpp"
#include "support/synthetic.hpp"

namespace tracta::testing {
namespace {

Vec3 any_direction(std::mt19937& random) {
  std::normal_distribution<double> normal;
  return normalised({normal(random), normal(random), normal(random)});
}

TEST(Harmonics, AreThoseOfTheStandardLibrary) {
  std::mt19937 random(1);
  std::vector<double> values(mri::harmonic_count(mri::kMaxFodDegree));
  for (int trial = 0; trial < 20; ++trial) {
    const Vec3 u = any_direction(random);
    mri::harmonics_at(u, mri::kMaxFodDegree, values);
    const double polar = std::acos(u[2]), azimuth = std::atan2(u[1], u[0]);
    for (unsigned l = 0; l <= mri::kMaxFodDegree; l += 2) {
      const std::size_t centre = l * (l + 1) / 2;
      EXPECT_NEAR(values[centre], std::sph_legendre(l, 0, polar), 1e-12);
      for (unsigned m = 1; m <= l; ++m) {
        const double size = std::numbers::sqrt2 * std::sph_legendre(l, m, polar);
        EXPECT_NEAR(values[centre + m], size * std::cos(m * azimuth), 1e-12);
        EXPECT_NEAR(values[centre - m], size * std::sin(m * azimuth), 1e-12);
      }
    }
  }
}

TEST(Harmonics, HaveAPolynomialInAnyFrame) {
  std::mt19937 random(2);
  const Mat3 turn = rotation({1, 2, 3}, 0.8);
  for (const std::size_t degree : {2, 8, 12}) {
    std::vector<double> fod(mri::harmonic_count(degree));
    for (double& term : fod) term = any_direction(random)[0];
    const std::vector<double> polynomial = mri::harmonics_to_polynomial(degree, turn) * fod;
    const Vec3 u = any_direction(random);
    double value = 0;
    for (std::size_t b = 0; b <= degree; ++b) {
      for (std::size_t c = 0; b + c <= degree; ++c)
        value += polynomial[mri::monomial_index(b, c)] * std::pow(u[0], degree - b - c) * std::pow(u[1], b) *
                 std::pow(u[2], c);
    }
    EXPECT_NEAR(value, (mri::harmonic_matrix(std::vector<Vec3>{turn * u}, degree) * fod)[0], 1e-9);
  }
}

TEST(Axes, LieEvenly) {
  ASSERT_EQ(mri::even_axes().size(), 300);
  for (const Vec3& axis : mri::even_axes()) {
    double nearest = 0;
    for (const Vec3& other : mri::even_axes())
      nearest = std::max(nearest, &other == &axis ? 0 : std::abs(dot(axis, other)));
    EXPECT_NEAR(std::acos(nearest) * 180 / std::numbers::pi, 8.4, 0.6);
  }
}

}  // namespace
}  // namespace tracta::testing
