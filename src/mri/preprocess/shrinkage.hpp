// Shrinks the singular values of one patch of voxels by volumes, so that the expected squared error is least
// (Gavish and Donoho, IEEE Trans Inf Theory 63, 2017). The noise is given, and is not read from the patch.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <span>

namespace tracta::mri {

struct Patch {
  /// For each of at least two voxels, its samples. Each row has the shrinker's `row_length`, and ends in
  /// zeros.
  std::span<const float* const> rows;
  /// The rows to which the estimates are added.
  std::span<float* const> sums;
  /// The variance of one sample's noise, above 0.
  double variance = 1;
};

/// The rule for one patch, on eigenvalues in units of (voxels − 1) · variance.
struct ShrinkageRule {
  /// Floats cannot resolve the noise beneath a larger sum of eigenvalues, so such a patch stays as it is.
  static constexpr double kMostTrace = 1e8;
  static constexpr double kSlightLoss = 0.1;

  ShrinkageRule(std::size_t volumes, std::size_t voxels)
      : beta(static_cast<double>(volumes) / static_cast<double>(voxels - 1)),
        edge((1 + std::sqrt(beta)) * (1 + std::sqrt(beta))) {}

  /// How much of a component is kept.
  double share(double eigenvalue) const {
    const double excess = eigenvalue - beta - 1, squared = excess * excess - 4 * beta;
    if (eigenvalue <= edge || squared <= 0) return 0;
    // What the optimum takes from a strong component is anatomy, and lowers the error by next to nothing.
    const double loss = 1 - std::sqrt(squared) / eigenvalue;
    return 1 - loss * std::min(1.0, loss / kSlightLoss);
  }

  /// A patch that keeps fewer components keeps less noise, and counts for more where patches overlap.
  static double weight(double sum_of_shares) { return 1 / (1 + sum_of_shares); }

  double beta;
  /// The largest eigenvalue of noise alone.
  double edge;
};

/// For one thread.
class Shrinker {
 public:
  virtual ~Shrinker() = default;

  virtual std::size_t row_length() const = 0;
  /// Adds the estimates times the patch's weight, and returns that weight.
  virtual float add_estimates(const Patch& patch) = 0;
};

std::unique_ptr<Shrinker> reference_shrinker(std::size_t volumes);
std::unique_ptr<Shrinker> simd_shrinker(std::size_t volumes);

}  // namespace tracta::mri
