#pragma once

#include <array>
#include <cstddef>

namespace tracta::mri {

/// The six components of a tensor, and last the logarithm of the unweighted signal.
inline constexpr std::size_t kUnknowns = 7;
using Unknowns = std::array<double, kUnknowns>;

/// Equations determine a tensor where each pivot of their unweighted normal matrix is large enough. A
/// pivot is the inverse variance of its unknown, with the later ones held fixed, in units of one sample's.
/// The tensor's are measured against the largest of their diagonal entries.
inline constexpr double kMinTensorPivot = 1e-4;
/// One unweighted volume gives 1. A single shell whose b-values differ by a percent gives far less.
inline constexpr double kMinSignalPivot = 0.05;

/// A QR factorisation that takes one equation at a time, by Givens rotations.
class LeastSquares {
 public:
  /// Adds `row · x = value`, whose error is multiplied by `weight` before it is squared.
  void add(Unknowns row, double value, double weight = 1);

  /// For equations of weight 1.
  bool determines_tensor() const;
  Unknowns solution() const { return solve_upper(rotated_values_); }
  /// (AᵀA)⁻¹ · vector.
  Unknowns solve_normal(Unknowns vector) const;

 private:
  Unknowns solve_upper(Unknowns vector) const;

  std::array<Unknowns, kUnknowns> upper_{};
  Unknowns rotated_values_{};
};

}  // namespace tracta::mri
