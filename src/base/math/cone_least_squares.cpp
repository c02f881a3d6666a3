#include "base/math/cone_least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tracta {

ConeLeastSquares::ConeLeastSquares(const Matrix& normal, const Matrix& constraints) {
  const Spectrum spectrum = symmetric_spectrum(normal);
  unwhiten_ = spectrum.vectors;
  for (std::size_t row = 0; row < normal.rows(); ++row) {
    for (std::size_t column = 0; column < normal.rows(); ++column)
      unwhiten_(row, column) /= std::sqrt(spectrum.values[column]);
  }
  faces_ = constraints * unwhiten_;
  for (std::size_t row = 0; row < faces_.rows(); ++row) {
    const std::span<double> face = faces_.row(row);
    const double length = std::sqrt(std::inner_product(face.begin(), face.end(), face.begin(), 0.0));
    for (double& value : face) value /= length;
  }
  face_products_ = faces_ * transposed(faces_);
}

std::vector<double> ConeLeastSquares::multipliers_of(std::span<const std::size_t> active,
                                                     std::span<const double> free) const {
  // More faces may meet in a point than it has dimensions.
  constexpr double kRidge = 1e-14;
  Matrix products(active.size(), active.size());
  Matrix shortfalls(active.size(), 1);
  for (std::size_t i = 0; i < active.size(); ++i) {
    for (std::size_t j = 0; j < active.size(); ++j) products(i, j) = face_products_(active[i], active[j]);
    products(i, i) += kRidge;
    shortfalls(i, 0) = -free[active[i]];
  }
  const Matrix multipliers = solved(products, shortfalls);
  return {multipliers.values().begin(), multipliers.values().end()};
}

std::vector<double> ConeLeastSquares::solve(std::span<const double> right) const {
  const std::vector<double> target = transposed(unwhiten_) * right;
  const std::vector<double> free = faces_ * target;
  const double tolerance =
      1e-13 * std::sqrt(std::inner_product(target.begin(), target.end(), target.begin(), 0.0));
  std::vector<double> point = target;
  std::vector<std::size_t> active;
  std::vector<double> multipliers;
  for (std::size_t round = 0; round < 30 * target.size(); ++round) {
    std::vector<double> slack = faces_ * point;
    for (const std::size_t face : active) slack[face] = 0;
    const auto worst = std::ranges::min_element(slack);
    if (*worst >= -tolerance) break;
    active.push_back(static_cast<std::size_t>(worst - slack.begin()));
    multipliers.push_back(0);
    // Go towards the multipliers that would hold all active faces, and release any face whose own reaches 0.
    while (!active.empty()) {
      const std::vector<double> wanted = multipliers_of(active, free);
      double share = 1;
      std::size_t released = active.size();
      for (std::size_t i = 0; i < active.size(); ++i) {
        if (wanted[i] >= 0 || multipliers[i] > share * (multipliers[i] - wanted[i])) continue;
        share = multipliers[i] / (multipliers[i] - wanted[i]);
        released = i;
      }
      for (std::size_t i = 0; i < active.size(); ++i) multipliers[i] += share * (wanted[i] - multipliers[i]);
      if (released == active.size()) break;
      active.erase(active.begin() + static_cast<std::ptrdiff_t>(released));
      multipliers.erase(multipliers.begin() + static_cast<std::ptrdiff_t>(released));
    }
    point = target;
    for (std::size_t i = 0; i < active.size(); ++i) {
      for (std::size_t k = 0; k < point.size(); ++k) point[k] += multipliers[i] * faces_(active[i], k);
    }
  }
  return unwhiten_ * point;
}

}  // namespace tracta
