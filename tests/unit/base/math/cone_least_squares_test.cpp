#include "base/math/cone_least_squares.hpp"

#include <gtest/gtest.h>

#include <random>

namespace tracta {
namespace {

TEST(ConeLeastSquares, UnderRisingConstraintsIsIsotonicRegression) {
  constexpr std::size_t kCount = 9;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform(0.1, 2);
  for (int trial = 0; trial < 30; ++trial) {
    Matrix weights(kCount, kCount), rises(kCount - 1, kCount);
    std::vector<double> right(kCount);
    for (std::size_t i = 0; i < kCount; ++i) {
      weights(i, i) = uniform(random);
      right[i] = weights(i, i) * uniform(random);
      if (i == 0) continue;
      rises(i - 1, i) = 1;
      rises(i - 1, i - 1) = -1;
    }
    const std::vector<double> found = ConeLeastSquares(weights, rises).solve(right);
    // Its closed form is the highest over starts of the lowest over ends of the mean between them.
    for (std::size_t i = 0; i < kCount; ++i) {
      double highest = 0;
      for (std::size_t start = 0; start <= i; ++start) {
        double lowest = 2, sum = 0, weight = 0;
        for (std::size_t end = start; end < kCount; ++end) {
          sum += right[end];
          weight += weights(end, end);
          if (end >= i) lowest = std::min(lowest, sum / weight);
        }
        highest = std::max(highest, lowest);
      }
      EXPECT_NEAR(found[i], highest, 1e-10);
    }
  }
}

}  // namespace
}  // namespace tracta
