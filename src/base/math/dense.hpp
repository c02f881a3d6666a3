// Small dense matrices, for set-up and reference code. Eigen does the work, and is slow to compile, so only
// dense.cpp sees it.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace tracta {

class Matrix {
 public:
  /// Of zeros.
  explicit Matrix(std::size_t rows = 0, std::size_t columns = 0)
      : rows_(rows), columns_(columns), values_(rows * columns) {}

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  double& operator()(std::size_t row, std::size_t column) { return values_[row * columns_ + column]; }
  double operator()(std::size_t row, std::size_t column) const { return values_[row * columns_ + column]; }
  std::span<double> row(std::size_t index) { return values().subspan(index * columns_, columns_); }
  std::span<const double> row(std::size_t index) const {
    return values().subspan(index * columns_, columns_);
  }
  /// Row after row.
  std::span<double> values() { return values_; }
  std::span<const double> values() const { return values_; }

 private:
  std::size_t rows_;
  std::size_t columns_;
  std::vector<double> values_;
};

Matrix transposed(const Matrix& matrix);
Matrix operator*(const Matrix& a, const Matrix& b);
std::vector<double> operator*(const Matrix& matrix, std::span<const double> column);

/// a⁻¹ · b. It is not finite where `a` is singular.
Matrix solved(const Matrix& a, const Matrix& b);

struct Spectrum {
  /// Rising.
  std::vector<double> values;
  /// One in each column.
  Matrix vectors;
};

Spectrum symmetric_spectrum(const Matrix& matrix);

}  // namespace tracta
