// On the unit sphere, even harmonics up to a degree span the homogeneous polynomials of that degree, which
// are quicker to evaluate and to differentiate.
#pragma once

#include <cstddef>

#include "base/math/algebra.hpp"
#include "base/math/dense.hpp"

namespace tracta::mri {

/// The place of xᵃ·yᵇ·zᶜ. Terms go by falling a and then by rising c: x⁸, x⁷y, x⁷z, x⁶y², x⁶yz, and so on.
constexpr std::size_t monomial_index(std::size_t b, std::size_t c) { return (b + c) * (b + c + 1) / 2 + c; }

/// Takes a column of harmonics' coefficients to the polynomial's. The polynomial is of a unit vector in a
/// frame of its own, which the orthogonal `to_world` takes to the harmonics' axes.
Matrix harmonics_to_polynomial(std::size_t degree, const Mat3& to_world = kIdentity);

}  // namespace tracta::mri
