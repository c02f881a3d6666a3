#include "base/math/dense.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <numeric>

namespace tracta {
namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::MatrixXd to_eigen(const Matrix& matrix) {
  return RowMajor::Map(matrix.values().data(), static_cast<Eigen::Index>(matrix.rows()),
                       static_cast<Eigen::Index>(matrix.columns()));
}

Matrix from_eigen(const Eigen::MatrixXd& matrix) {
  Matrix result(matrix.rows(), matrix.cols());
  RowMajor::Map(result.values().data(), matrix.rows(), matrix.cols()) = matrix;
  return result;
}

}  // namespace

Matrix transposed(const Matrix& matrix) { return from_eigen(to_eigen(matrix).transpose()); }

Matrix operator*(const Matrix& a, const Matrix& b) { return from_eigen(to_eigen(a) * to_eigen(b)); }

std::vector<double> operator*(const Matrix& matrix, std::span<const double> column) {
  std::vector<double> product(matrix.rows());
  for (std::size_t row = 0; row < product.size(); ++row)
    product[row] = std::inner_product(column.begin(), column.end(), matrix.row(row).begin(), 0.0);
  return product;
}

Matrix solved(const Matrix& a, const Matrix& b) {
  return from_eigen(to_eigen(a).partialPivLu().solve(to_eigen(b)));
}

Spectrum symmetric_spectrum(const Matrix& matrix) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(to_eigen(matrix));
  return {{solver.eigenvalues().begin(), solver.eigenvalues().end()}, from_eigen(solver.eigenvectors())};
}

}  // namespace tracta
