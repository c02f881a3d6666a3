// Real, orthonormal, even spherical harmonics, as MRtrix3 has them. Degree l and order m lie at index
// l(l + 1)/2 + m. Negative m is √2·sin(|m|φ) and positive m √2·cos(mφ), with the Condon–Shortley sign.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "base/math/dense.hpp"
#include "tracta/geometry.hpp"
#include "tracta/image.hpp"

namespace tracta::mri {

/// Of all the even degrees up to this one.
constexpr std::size_t harmonic_count(std::size_t degree) { return (degree + 1) * (degree + 2) / 2; }

/// Of the FODs that Tracta makes.
inline constexpr std::size_t kFodDegree = 8;
inline constexpr std::size_t kFodTerms = harmonic_count(kFodDegree);
/// Of those that it reads.
inline constexpr std::size_t kMaxFodDegree = 16;

/// The degree, from 2 to `kMaxFodDegree`, that has so many harmonics.
std::optional<std::size_t> degree_with(std::size_t harmonics);

/// Throws UsageError unless the image could hold FODs, and returns their degree.
std::size_t validate_fods(const Image& fods);

/// Those whose FOD has an integral that is neither 0 nor NaN.
Mask filled_voxels(Image fods);

/// Fills `values`, of `harmonic_count(degree)`, for a unit vector.
void harmonics_at(const Vec3& direction, std::size_t degree, std::span<double> values);

/// A row for each unit vector.
Matrix harmonic_matrix(std::span<const Vec3> directions, std::size_t degree);

}  // namespace tracta::mri
