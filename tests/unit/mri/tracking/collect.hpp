#pragma once

#include <vector>

#include "base/math/algebra.hpp"
#include "tracta/fibres.hpp"

namespace tracta::testing {

using Fibre = std::vector<Point>;

inline FibreSink collect_into(std::vector<Fibre>& fibres) {
  return [&fibres](const FibreBatch& batch) {
    for (std::size_t i = 0; i < batch.size(); ++i)
      fibres.emplace_back(batch.fibre(i).begin(), batch.fibre(i).end());
  };
}

inline double distance(const Point& point, const Vec3& other) { return norm(to_vec3(point) - other); }

}  // namespace tracta::testing
