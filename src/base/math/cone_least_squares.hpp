#pragma once

#include <span>
#include <vector>

#include "base/math/dense.hpp"

namespace tracta {

/// Minimises ½·xᵀ·normal·x − rightᵀ·x where `constraints · x ≥ 0`, for any number of right sides. It solves
/// the dual problem by the active sets of Lawson and Hanson (1974).
class ConeLeastSquares {
 public:
  /// `normal` is symmetric and positive definite, and no row of `constraints` is zero.
  ConeLeastSquares(const Matrix& normal, const Matrix& constraints);

  std::vector<double> solve(std::span<const double> right) const;

 private:
  /// The multipliers of the active constraints with which those hold exactly.
  std::vector<double> multipliers_of(std::span<const std::size_t> active, std::span<const double> free) const;

  /// x = unwhiten_ · y makes the cost the distance of y from a point.
  Matrix unwhiten_;
  /// The constraints on y, as unit rows.
  Matrix faces_;
  Matrix face_products_;
};

}  // namespace tracta
