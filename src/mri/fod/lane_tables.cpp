#include "mri/fod/lane_tables.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/arithmetic.hpp"
#include "mri/fod/harmonics.hpp"

namespace tracta::mri {
namespace {

/// A harmonic's cosine and sine, which share their Legendre function.
struct Pair {
  std::size_t cosine() const { return l * (l + 1) / 2 + m; }
  std::size_t sine() const { return l * (l + 1) / 2 - m; }

  std::size_t l;
  std::size_t m;
};

/// By falling order, and then by rising degree.
std::vector<Pair> pairs_up_to(std::size_t degree) {
  std::vector<Pair> pairs;
  for (std::size_t m = degree + 1; m-- > 0;) {
    for (std::size_t l = m + m % 2; l <= degree; l += 2) pairs.push_back({l, m});
  }
  return pairs;
}

/// The Legendre functions at the nodes of a Gaussian rule that is exact for the products of any two.
class Meridian {
 public:
  explicit Meridian(std::size_t degree) {
    // Golub and Welsch (1969).
    Matrix jacobi(degree + 1, degree + 1);
    for (std::size_t i = 1; i <= degree; ++i) {
      const auto k = static_cast<double>(i);
      jacobi(i, i - 1) = jacobi(i - 1, i) = k / std::sqrt(4 * k * k - 1);
    }
    const Spectrum rule = symmetric_spectrum(jacobi);
    std::vector<Vec3> nodes;
    for (std::size_t i = 0; i <= degree; ++i) {
      nodes.push_back({std::sqrt(1 - rule.values[i] * rule.values[i]), 0, rule.values[i]});
      weights_.push_back(rule.vectors(0, i) * rule.vectors(0, i));
    }
    values_ = harmonic_matrix(nodes, degree);
  }

  /// How much of `part`'s Legendre function the product of the other two holds.
  double share(const Pair& part, const Pair& first, const Pair& second) const {
    double overlap = 0;
    double square = 0;
    for (std::size_t node = 0; node < weights_.size(); ++node) {
      const double weighted = weights_[node] * values_(node, part.cosine());
      overlap += weighted * values_(node, first.cosine()) * values_(node, second.cosine());
      square += weighted * values_(node, part.cosine());
    }
    return overlap / square;
  }

 private:
  std::vector<double> weights_;
  Matrix values_;
};

}  // namespace

PanelMatrix::PanelMatrix(const Matrix& matrix)
    : rows(divided_upwards(matrix.rows(), kPanelRows) * kPanelRows),
      columns(matrix.columns()),
      values(rows * columns) {
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      values[(row / kPanelRows * columns + column) * kPanelRows + row % kPanelRows] =
          static_cast<float>(matrix(row, column));
    }
  }
}

NormalRecipe::NormalRecipe(const Matrix& base, std::size_t degree)
    : moment_degree(2 * degree),
      bands(divided_upwards(base.rows(), kBandRows)),
      sine_offset((degree + 1) * (degree + 1)) {
  const std::vector<Pair> moments = pairs_up_to(moment_degree);
  const std::vector<Pair> pairs = pairs_up_to(degree);
  const Meridian meridian(moment_degree);
  const auto add_series = [&](const Pair& first, const Pair& second, std::size_t order, double scale) {
    Series series{};
    for (std::size_t index = 0; index < moments.size(); ++index) {
      const auto [l, m] = moments[index];
      if (m != order || l > first.l + second.l || l + first.l < second.l || l + second.l < first.l) continue;
      if (series.count++ == 0) series.first = static_cast<std::uint16_t>(index);
      factors.push_back(static_cast<float>(scale * meridian.share(moments[index], first, second)));
    }
    return series;
  };
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    for (std::size_t j = i; j < pairs.size(); ++j) {
      const Pair &first = pairs[i], &second = pairs[j];
      Quartet quartet{.sum = add_series(first, second, first.m + second.m, second.m > 0 ? 0.5 : 1)};
      if (second.m > 0) quartet.difference = add_series(first, second, first.m - second.m, 0.5);
      const auto place = [&](std::size_t entry, bool exists, std::size_t a, std::size_t b) {
        quartet.slots.at(entry) = static_cast<std::uint16_t>(
            exists ? triangle_slot(std::max(a, b), std::min(a, b)) : band_start(bands));
        quartet.base.at(entry) = static_cast<float>(base(a, b));
      };
      place(0, true, first.cosine(), second.cosine());
      place(1, second.m > 0, first.sine(), second.sine());
      place(2, first.m > 0, first.sine(), second.cosine());
      place(3, second.m > 0, first.cosine(), second.sine());
      quartets.push_back(quartet);
    }
  }
  for (std::size_t row = harmonic_count(degree); row < bands * kBandRows; ++row) {
    for (std::size_t column = 0; column <= row; ++column) {
      const double value = row < base.rows() ? base(row, column) : static_cast<double>(row == column);
      constants.push_back({triangle_slot(row, column), static_cast<float>(value)});
    }
  }
}

Matrix NormalRecipe::moments_of(std::span<const Vec3> directions) const {
  const Matrix harmonics = harmonic_matrix(directions, moment_degree);
  const std::vector<Pair> pairs = pairs_up_to(moment_degree);
  Matrix moments(directions.size(), harmonics.columns());
  for (std::size_t row = 0; row < directions.size(); ++row) {
    for (std::size_t index = 0; index < pairs.size(); ++index) {
      moments(row, index) = harmonics(row, pairs[index].cosine());
      if (pairs[index].m > 0) moments(row, sine_offset + index) = harmonics(row, pairs[index].sine());
    }
  }
  return moments;
}

}  // namespace tracta::mri
