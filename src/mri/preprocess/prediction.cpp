#include "mri/preprocess/prediction.hpp"

#include <algorithm>
#include <cmath>

#include "base/math/algebra.hpp"
#include "base/math/dense.hpp"

namespace tracta::mri {

double likeness(const Gradient& a, const Gradient& b) {
  if (a.b <= kMaxUnweightedB || b.b <= kMaxUnweightedB)
    return a.b <= kMaxUnweightedB && b.b <= kMaxUnweightedB ? 1 : 0;
  constexpr double kRangeRadians = 1.8;
  const double t = std::acos(std::min(std::abs(dot(a.direction, b.direction)), 1.0)) / kRangeRadians;
  return (1 - 1.5 * t + 0.5 * t * t * t) * std::exp(-2 * std::pow(std::log(a.b / b.b), 2));
}

std::vector<Prediction> predictions_among(std::span<const Gradient> gradients,
                                          std::span<const std::size_t> members, std::size_t most_sources) {
  constexpr double kMeanVariance = 1000;
  constexpr double kNoiseVariance = 0.3;
  std::vector<Prediction> predictions(members.size());
  for (std::size_t member = 0; member < members.size(); ++member) {
    auto& [sources, weights] = predictions[member];
    std::vector<double> alike(members.size());
    for (std::size_t other = 0; other < members.size(); ++other) {
      alike[other] = likeness(gradients[members[member]], gradients[members[other]]);
      if (other != member) sources.push_back(other);
    }
    // Among equals, as the unweighted ones are, those nearest in time have drifted least.
    std::ranges::stable_sort(sources, {}, [&](std::size_t other) {
      return std::pair(-alike[other],
                       std::max(members[other], members[member]) - std::min(members[other], members[member]));
    });
    sources.resize(std::min(sources.size(), most_sources));
    Matrix among(sources.size(), sources.size()), with(sources.size(), 1);
    for (std::size_t a = 0; a < sources.size(); ++a) {
      with(a, 0) = kMeanVariance + alike[sources[a]];
      for (std::size_t b = 0; b < sources.size(); ++b)
        among(a, b) = kMeanVariance +
                      likeness(gradients[members[sources[a]]], gradients[members[sources[b]]]) +
                      (a == b ? kNoiseVariance : 0);
    }
    const Matrix found = solved(among, with);
    for (const double weight : found.values()) weights.push_back(static_cast<float>(weight));
  }
  return predictions;
}

}  // namespace tracta::mri
