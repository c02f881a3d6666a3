// Constant matrices in floats, laid out for the SIMD backends, which have a voxel in each lane.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/math/dense.hpp"
#include "tracta/geometry.hpp"

namespace tracta::mri {

/// In panels of rows, each stored by columns, so that a panel's sums stay in registers.
struct PanelMatrix {
  explicit PanelMatrix(const Matrix& matrix);

  static constexpr std::size_t kPanelRows = 12;

  /// With rows of zeros to fill the last panel.
  std::size_t rows;
  std::size_t columns;
  std::vector<float> values;
};

/// A symmetric matrix is kept as its lower triangle, in bands of three rows, each stored by columns.
inline constexpr std::size_t kBandRows = 3;

constexpr std::size_t band_start(std::size_t band) { return kBandRows * kBandRows * band * (band + 1) / 2; }
constexpr std::size_t triangle_slot(std::size_t row, std::size_t column) {
  return band_start(row / kBandRows) + column * kBandRows + row % kBandRows;
}

/// Builds `base + Σ w·y·yᵀ`, where y holds a direction's harmonics. A product of two harmonics is a short sum
/// of harmonics up to twice the degree, so only those are summed over the directions: 153 moments in place of
/// 1,035 products.
struct NormalRecipe {
  /// The harmonics are the first unknowns of `base`.
  NormalRecipe(const Matrix& base, std::size_t degree);

  /// A row for each direction: its share of each moment, at a weight of 1.
  Matrix moments_of(std::span<const Vec3> directions) const;

  /// Neighbouring moments of one order, whose factors come next in `factors`.
  struct Series {
    std::uint16_t first;
    std::uint16_t count;
  };
  /// The four entries that two pairs of harmonics, of orders ±m₁ and ±m₂, have in common.
  struct Quartet {
    /// Of the orders m₁ + m₂ and m₁ − m₂.
    Series sum;
    Series difference;
    /// cos·cos, sin·sin, sin·cos and cos·sin. One that does not exist has the slot after the triangle.
    std::array<std::uint16_t, 4> slots;
    std::array<float, 4> base;
  };
  /// An entry that no direction adds to.
  struct Constant {
    std::size_t slot;
    float value;
  };

  std::size_t moment_degree;
  /// The triangle is padded to whole bands with the identity.
  std::size_t bands;
  /// A sine's moment lies this far after its cosine's. Those of order 0 come last, past `harmonic_count`, and
  /// are 0.
  std::size_t sine_offset;
  std::vector<Quartet> quartets;
  std::vector<float> factors;
  std::vector<Constant> constants;
};

}  // namespace tracta::mri
