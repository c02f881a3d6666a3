#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "base/math/moments.hpp"

namespace tracta::mri {

/// The mean and spread of numbers that have weights. Equal weights, of any size, give those of `Moments`.
struct WeightedMoments {
  /// Of all the numbers, even those of no weight.
  std::uint64_t count = 0;
  double weight = 0;
  /// The sum of the products of two weights, over all ordered pairs of different numbers.
  double pairs = 0;
  double centre = 0;
  double squares = 0;

  void add(const WeightedMoments& other) {
    count += other.count;
    if (other.weight == 0) return;
    const double gap = other.centre - centre;
    const double share = other.weight / (weight + other.weight);
    squares += other.squares + gap * gap * weight * share;
    centre += gap * share;
    pairs += other.pairs + 2 * weight * other.weight;
    weight += other.weight;
  }
  /// Numbers that each have this weight.
  void add(const Moments& numbers, double each) {
    const double all = each * static_cast<double>(numbers.count);
    add({numbers.count, all, all * (all - each), numbers.centre, each * numbers.squares});
  }
  void add(double value, double its_weight) { add({1, its_weight, 0, value, 0}); }

  /// NaN without weight.
  double mean() const { return weight > 0 ? centre : std::numeric_limits<double>::quiet_NaN(); }
  /// Unbiased for reliability weights. NaN unless two numbers have weight.
  double sd() const {
    return pairs > 0 ? std::sqrt(squares / (pairs / weight)) : std::numeric_limits<double>::quiet_NaN();
  }
};

}  // namespace tracta::mri
