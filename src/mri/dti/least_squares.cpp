#include "mri/dti/least_squares.hpp"

#include <algorithm>
#include <cmath>

namespace tracta::mri {

void LeastSquares::add(Unknowns row, double value, double weight) {
  for (double& entry : row) entry *= weight;
  value *= weight;
  for (std::size_t i = 0; i < kUnknowns; ++i) {
    const double length = std::sqrt(upper_[i][i] * upper_[i][i] + row[i] * row[i]);
    if (length == 0) continue;
    const double cosine = upper_[i][i] / length;
    const double sine = row[i] / length;
    const auto rotate = [&](double& kept, double& added) {
      const double old = kept;
      kept = cosine * old + sine * added;
      added = cosine * added - sine * old;
    };
    for (std::size_t j = i; j < kUnknowns; ++j) rotate(upper_[i][j], row[j]);
    rotate(rotated_values_[i], value);
  }
}

bool LeastSquares::determines_tensor() const {
  constexpr std::size_t kSignal = kUnknowns - 1;
  double largest_diagonal = 0;
  double smallest_pivot = INFINITY;
  for (std::size_t j = 0; j < kSignal; ++j) {
    double diagonal = 0;
    for (std::size_t i = 0; i <= j; ++i) diagonal += upper_[i][j] * upper_[i][j];
    largest_diagonal = std::max(largest_diagonal, diagonal);
    smallest_pivot = std::min(smallest_pivot, upper_[j][j] * upper_[j][j]);
  }
  return smallest_pivot > kMinTensorPivot * largest_diagonal &&
         upper_[kSignal][kSignal] * upper_[kSignal][kSignal] > kMinSignalPivot;
}

Unknowns LeastSquares::solve_upper(Unknowns vector) const {
  for (std::size_t i = kUnknowns; i-- > 0;) {
    for (std::size_t j = i + 1; j < kUnknowns; ++j) vector[i] -= upper_[i][j] * vector[j];
    vector[i] /= upper_[i][i];
  }
  return vector;
}

Unknowns LeastSquares::solve_normal(Unknowns vector) const {
  for (std::size_t i = 0; i < kUnknowns; ++i) {
    for (std::size_t j = 0; j < i; ++j) vector[i] -= upper_[j][i] * vector[j];
    vector[i] /= upper_[i][i];
  }
  return solve_upper(vector);
}

}  // namespace tracta::mri
