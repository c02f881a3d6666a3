#include "mri/fod/polynomial.hpp"

#include <array>
#include <vector>

#include "mri/fod/axes.hpp"
#include "mri/fod/harmonics.hpp"

namespace tracta::mri {

Matrix harmonics_to_polynomial(std::size_t degree, const Mat3& to_world) {
  const std::span<const Vec3> axes = even_axes();
  std::vector<Vec3> in_world;
  Matrix monomials(axes.size(), harmonic_count(degree));
  for (std::size_t row = 0; row < axes.size(); ++row) {
    in_world.push_back(normalised(to_world * axes[row]));
    std::array<Vec3, kMaxFodDegree + 1> powers{{{1, 1, 1}}};
    for (std::size_t power = 1; power <= degree; ++power) {
      for (std::size_t axis = 0; axis < 3; ++axis)
        powers.at(power)[axis] = powers[power - 1][axis] * axes[row][axis];
    }
    for (std::size_t b = 0; b <= degree; ++b) {
      for (std::size_t c = 0; b + c <= degree; ++c)
        monomials(row, monomial_index(b, c)) = powers[degree - b - c][0] * powers[b][1] * powers[c][2];
    }
  }
  // Both sides are projected on the harmonics, which are nearly orthogonal over these axes, so the monomials'
  // poor conditioning is not squared.
  const Matrix harmonics = harmonic_matrix(in_world, degree);
  const Matrix projection = transposed(harmonics);
  return solved(projection * monomials, projection * harmonics);
}

}  // namespace tracta::mri
