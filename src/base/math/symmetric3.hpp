#pragma once

#include <array>

#include "tracta/geometry.hpp"

namespace tracta {

/// A symmetric matrix: xx yy zz xy xz yz.
using Tensor = std::array<double, 6>;

struct EigenSystem {
  /// Largest first.
  Vec3 values;
  /// Unit vectors, each with its largest component positive.
  std::array<Vec3, 3> vectors;
};

/// By Jacobi rotations, so that the reference backends share no method with the closed form of the others.
EigenSystem eigen_system(const Tensor& tensor);

/// 0 where all are 0. Above 1 only where one is negative.
double fractional_anisotropy(const Vec3& eigenvalues);

}  // namespace tracta
