#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace tracta {

/// The mean and spread of some numbers, kept so that a large mean costs no accuracy.
struct Moments {
  std::uint64_t count = 0;
  /// The mean, or 0 while there are no numbers.
  double centre = 0;
  /// The sum of squared distances from the mean.
  double squares = 0;

  /// The pairwise update of Chan, Golub and LeVeque.
  void add(const Moments& other) {
    if (other.count == 0) return;
    const double gap = other.centre - centre;
    const double share = static_cast<double>(other.count) / static_cast<double>(count + other.count);
    squares += other.squares + gap * gap * static_cast<double>(count) * share;
    centre += gap * share;
    count += other.count;
  }
  void add(double value) { add(Moments{1, value}); }

  /// NaN without numbers.
  double mean() const { return count > 0 ? centre : std::numeric_limits<double>::quiet_NaN(); }
  /// With n - 1 below the line. NaN for fewer than two numbers.
  double sd() const {
    return count > 1 ? std::sqrt(squares / static_cast<double>(count - 1))
                     : std::numeric_limits<double>::quiet_NaN();
  }
};

}  // namespace tracta
