#include "mri/preprocess/line_tables.hpp"

#include <cmath>
#include <numbers>

#include "base/math/dense.hpp"

namespace tracta::mri {

LineTables::LineTables(std::size_t voxels)
    : length(voxels), half(voxels / 2 + 1), shift_weights(half), hartley_weights((half + 3) * half) {
  constexpr double kPi = std::numbers::pi;
  const auto count = static_cast<double>(length);
  // These distances reach one voxel from both sides.
  const auto share = [&](std::size_t distance) { return distance == 0 || 2 * distance == length ? 0.5 : 1; };
  // The periodic sinc, of the frequencies below the Nyquist.
  const double frequencies = length % 2 == 0 ? count - 1 : count;
  const auto sinc = [&](double x) {
    return std::sin(kPi * frequencies * x / count) / std::sin(kPi * x / count) / count;
  };

  // Each weight is interpolated at Chebyshev's nodes.
  Matrix powers(kTerms, kTerms), weights(kTerms, half);
  for (std::size_t node = 0; node < kTerms; ++node) {
    const double shift = std::cos(kPi * (static_cast<double>(node) + 0.5) / kTerms) / 2;
    for (std::size_t term = 0; term < kTerms; ++term) powers(node, term) = std::pow(shift, term);
    for (std::size_t distance = 0; distance < half; ++distance)
      weights(node, distance) = share(distance) * sinc(shift - static_cast<double>(distance));
  }
  const Matrix terms = solved(powers, weights);
  for (std::size_t distance = 0; distance < half; ++distance) {
    for (std::size_t term = 0; term < kTerms; ++term)
      shift_weights[distance][term] = static_cast<float>(terms(term, distance));
    for (std::size_t frequency = 0; frequency < half; ++frequency) {
      const double angle = 2 * kPi * static_cast<double>(frequency * distance % length) / count;
      hartley_weights[frequency * half + distance] = {static_cast<float>(share(distance) * std::cos(angle)),
                                                      static_cast<float>(std::sin(angle))};
    }
  }
}

}  // namespace tracta::mri
