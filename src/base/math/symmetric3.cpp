#include "base/math/symmetric3.hpp"

#include <algorithm>

#include "base/math/algebra.hpp"

namespace tracta {
namespace {

/// Turns rows p and q in their plane.
void rotate_rows(Mat3& m, std::size_t p, std::size_t q, double cosine, double sine) {
  const Vec3 row = m[p];
  m[p] = cosine * row - sine * m[q];
  m[q] = sine * row + cosine * m[q];
}

Vec3 with_largest_component_positive(const Vec3& vector) {
  return std::ranges::max(vector, {}, [](double x) { return std::abs(x); }) < 0 ? -1.0 * vector : vector;
}

}  // namespace

EigenSystem eigen_system(const Tensor& tensor) {
  const auto [xx, yy, zz, xy, xz, yz] = tensor;
  Mat3 m{{{xx, xy, xz}, {xy, yy, yz}, {xz, yz, zz}}};
  Mat3 axes = kIdentity;
  // Convergence is quadratic, and takes four or five sweeps.
  constexpr int kMaxSweeps = 12;
  for (int turn = 0, settled = 0; turn < 3 * kMaxSweeps && settled < 3; ++turn) {
    const std::size_t p = turn % 3;
    const std::size_t q = (turn + 1) % 3;
    ++settled;
    if (!(std::abs(m[p][q]) > 1e-16 * (std::abs(m[p][p]) + std::abs(m[q][q])))) continue;
    settled = 0;
    const double cotangent = (m[q][q] - m[p][p]) / (2 * m[p][q]);
    const double tangent =
        std::copysign(1.0, cotangent) / (std::abs(cotangent) + std::sqrt(cotangent * cotangent + 1));
    const double cosine = 1 / std::sqrt(tangent * tangent + 1);
    rotate_rows(axes, p, q, cosine, tangent * cosine);
    rotate_rows(m, p, q, cosine, tangent * cosine);
    m = transposed(m);
    rotate_rows(m, p, q, cosine, tangent * cosine);
    m[p][q] = m[q][p] = 0;
  }
  std::array<std::size_t, 3> order{0, 1, 2};
  std::ranges::sort(order, std::greater{}, [&](std::size_t axis) { return m[axis][axis]; });
  EigenSystem system{};
  for (std::size_t rank = 0; rank < 3; ++rank) {
    system.values[rank] = m[order[rank]][order[rank]];
    system.vectors[rank] = with_largest_component_positive(axes[order[rank]]);
  }
  return system;
}

double fractional_anisotropy(const Vec3& eigenvalues) {
  const double mean = (eigenvalues[0] + eigenvalues[1] + eigenvalues[2]) / 3;
  const double size = norm(eigenvalues);
  return size > 0 ? std::sqrt(1.5) * norm(eigenvalues - Vec3{mean, mean, mean}) / size : 0;
}

}  // namespace tracta
