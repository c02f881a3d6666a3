#include "mri/dti/least_squares.hpp"

#include <algorithm>
#include <cmath>

namespace tracta::mri {

bool determines_tensor(const LeastSquares& equations) {
  constexpr std::size_t kSignal = kUnknowns - 1;
  double largest_diagonal = 0;
  double smallest_pivot = INFINITY;
  for (std::size_t j = 0; j < kSignal; ++j) {
    largest_diagonal = std::max(largest_diagonal, equations.diagonal(j));
    smallest_pivot = std::min(smallest_pivot, equations.pivot(j));
  }
  return smallest_pivot > kMinTensorPivot * largest_diagonal && equations.pivot(kSignal) > kMinSignalPivot;
}

}  // namespace tracta::mri
