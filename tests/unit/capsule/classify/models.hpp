// Descriptors and models for the tests.
#pragma once

#include <cstdint>
#include <vector>

#include "base/math/random.hpp"
#include "capsule/io/capsule_model.hpp"
#include "capsule/model/svm.hpp"
#include "tracta/capsule.hpp"

namespace tracta::testing {

/// Up to `draws` levels, among `bins` bins that are spread over all 256.
inline Descriptor random_descriptor(std::uint64_t index, std::uint32_t draws = 12, std::uint32_t bins = 32) {
  Descriptor levels{};
  for (std::uint32_t draw = 0; draw < draws; ++draw) {
    const auto words = random_words(5, index, draw);
    levels[words[0] % bins * 255 / (bins - 1)] = static_cast<std::uint8_t>(1 + words[1] % 15);
  }
  return levels;
}

inline void add_vector(Svm& svm, double coefficient, const Descriptor& levels, double unit) {
  svm.coefficients.push_back(coefficient);
  for (std::size_t bin = 0; bin < levels.size(); ++bin) {
    if (levels[bin] == 0) continue;
    svm.bins.push_back(static_cast<std::uint8_t>(bin));
    svm.values.push_back(levels[bin] * unit);
  }
  svm.starts.push_back(static_cast<std::uint32_t>(svm.bins.size()));
}

/// Gives each zone pairs of vectors that differ by a part in a million, with coefficients of about a million
/// and opposite signs. So six digits cancel, and sums in floats would keep none.
inline CapsuleModel cancelling_model(CapsuleModel model, std::size_t pairs) {
  std::uint64_t index = 1000;
  for (Svm& svm : model.zones) {
    svm.rho = 0.25;
    for (std::size_t pair = 0; pair < pairs; ++pair, ++index) {
      const double coefficient = 2e6 * (unit_interval(random_words(6, index)[0]) - 0.5);
      add_vector(svm, coefficient, random_descriptor(index), capsule::feature_unit(model.scale));
      add_vector(svm, -coefficient, random_descriptor(index),
                 capsule::feature_unit(model.scale) * (1 + 1e-6));
    }
  }
  return model;
}

}  // namespace tracta::testing
