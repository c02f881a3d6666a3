#pragma once

#include <array>
#include <cmath>
#include <cstddef>

namespace tracta::mri {

/// Least squares by a QR factorisation that takes one equation at a time, by Givens rotations.
template <std::size_t kSize>
class GivensQr {
 public:
  using Vector = std::array<double, kSize>;

  /// Adds `row · x = value`, whose error is multiplied by `weight` before it is squared.
  void add(Vector row, double value, double weight = 1) {
    for (double& entry : row) entry *= weight;
    value *= weight;
    for (std::size_t i = 0; i < kSize; ++i) {
      const double length = std::sqrt(upper_[i][i] * upper_[i][i] + row[i] * row[i]);
      if (length == 0) continue;
      const double cosine = upper_[i][i] / length;
      const double sine = row[i] / length;
      const auto rotate = [&](double& kept, double& added) {
        const double old = kept;
        kept = cosine * old + sine * added;
        added = cosine * added - sine * old;
      };
      for (std::size_t j = i; j < kSize; ++j) rotate(upper_[i][j], row[j]);
      rotate(rotated_values_[i], value);
    }
  }

  /// Of the normal matrix AᵀA. A pivot is the inverse variance of its unknown, with the later ones held
  /// fixed, in units of one sample's.
  double pivot(std::size_t i) const { return upper_[i][i] * upper_[i][i]; }
  double diagonal(std::size_t j) const {
    double sum = 0;
    for (std::size_t i = 0; i <= j; ++i) sum += upper_[i][j] * upper_[i][j];
    return sum;
  }

  Vector solution() const { return solve_upper(rotated_values_); }

  /// (AᵀA)⁻¹ · vector.
  Vector solve_normal(Vector vector) const {
    for (std::size_t i = 0; i < kSize; ++i) {
      for (std::size_t j = 0; j < i; ++j) vector[i] -= upper_[j][i] * vector[j];
      vector[i] /= upper_[i][i];
    }
    return solve_upper(vector);
  }

 private:
  Vector solve_upper(Vector vector) const {
    for (std::size_t i = kSize; i-- > 0;) {
      for (std::size_t j = i + 1; j < kSize; ++j) vector[i] -= upper_[i][j] * vector[j];
      vector[i] /= upper_[i][i];
    }
    return vector;
  }

  std::array<Vector, kSize> upper_{};
  Vector rotated_values_{};
};

}  // namespace tracta::mri
