// The mutual information of two images' values, by Parzen windows (Mattes and others, IEEE Trans Med Imaging
// 22, 2003).
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "base/math/statistics.hpp"

namespace tracta::mri {

/// A row for each bin of the fixed image. The moving image's values are spread over four columns.
class JointHistogram {
 public:
  static constexpr std::size_t kBins = 32;

  /// Where the row starts. Places come from a Binning.
  static std::size_t row_of(float place) { return static_cast<std::size_t>(std::lround(place)) * kBins; }

  void clear() { joint_ = {}; }

  void add(std::size_t row, float place) {
    const auto bin = static_cast<int>(place);
    const float t = place - static_cast<float>(bin), rest = 1 - t;
    const float first = rest * rest * rest / 6, last = t * t * t / 6, second = 2.0F / 3 + t * t * (t / 2 - 1);
    float* const cells = &joint_[row + bin - 1];
    cells[0] += first;
    cells[1] += second;
    cells[2] += 1 - first - second - last;
    cells[3] += last;
  }

  /// In nats a point, once all have been added.
  double information(std::size_t points) {
    // A little in every cell keeps a lone point from having a steep slope.
    constexpr float kPrior = 0.1F;
    std::array<float, kBins> of_fixed{}, of_moving{};
    for (std::size_t cell = 0; cell < joint_.size(); ++cell) {
      of_fixed[cell / kBins] += joint_[cell] += kPrior;
      of_moving[cell % kBins] += joint_[cell];
    }
    const float total = static_cast<float>(points) + kPrior * kBins * kBins;
    double sum = 0;
    for (std::size_t cell = 0; cell < joint_.size(); ++cell) {
      logarithms_[cell] = std::log(total * joint_[cell] / (of_fixed[cell / kBins] * of_moving[cell % kBins]));
      sum += double{joint_[cell]} * logarithms_[cell];
    }
    return sum / total;
  }

  /// After `information`: how a point's share of it grows with its place.
  float slope(std::size_t row, float place) const {
    const auto bin = static_cast<int>(place);
    const float t = place - static_cast<float>(bin), rest = 1 - t;
    const float* const cells = &logarithms_[row + bin - 1];
    return (cells[1] - cells[0]) * rest * rest / 2 + (cells[2] - cells[1]) * (0.5F + t * rest) +
           (cells[3] - cells[2]) * t * t / 2;
  }

 private:
  std::array<float, kBins * kBins> joint_{};
  std::array<float, kBins * kBins> logarithms_{};
};

/// Takes values to places among the bins, from 1 to kBins − 3, so that a cubic window stays within them.
class Binning {
 public:
  /// For all but the extremes of the values that were seen.
  Binning(std::span<const float> values, std::span<const float> seen) {
    std::vector<double> some;
    for (std::size_t point = 0; point < values.size(); point += 7) {
      if (seen[point] > 0) some.push_back(values[point]);
    }
    if (some.empty()) return;
    low_ = static_cast<float>(quantile_of(some, 0.005));
    const double range = quantile_of(some, 0.995) - low_;
    scale_ = range > 1e-30 ? static_cast<float>(kRange / range) : 0;
  }

  float operator()(float value) const { return 1 + std::clamp((value - low_) * scale_, 0.0F, kRange); }
  /// Bins for each unit of the value.
  float slope(float value) const { return value > low_ && (value - low_) * scale_ < kRange ? scale_ : 0; }

 private:
  static constexpr float kRange = JointHistogram::kBins - 4;

  float low_ = 0;
  float scale_ = 0;
};

}  // namespace tracta::mri
